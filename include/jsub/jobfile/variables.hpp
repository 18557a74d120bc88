#pragma once

#include "jsub/jobfile/spec.hpp"

namespace jsub::jobfile {

/// The variables that some shell text expands, as in `$NAME` or `${NAME}`. With `required_only`, those that it gives
/// a default, as in `${NAME:-x}`, do not count.
Strings expanded_names(std::string_view text, bool required_only = false);

/// Whether it is one of those by which a rerun of some cells keeps the size of the whole array.
bool keeps_array_size(const Variable& variable);

/// Puts a job's own variables in the place of the shared ones, so that what is built from one gets the job's value.
void merge_variables(std::vector<Variable>& variables, const std::vector<Variable>& own);

/// A function's job finds its modules by where they lay in this folder.
inline const std::string project_variable = "JSUB_PROJECT";

/// Whether jsub has added it, so that it is not shown as the user's.
bool is_added_by_jsub(const Variable& variable);

}  // namespace jsub::jobfile
