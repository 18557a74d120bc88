#include "jsub/jobfile/variables.hpp"

#include "jsub/util/shell.hpp"

namespace jsub::jobfile {
namespace {

Strings names_used_by(const Variable& variable) {
    return variable.expands ? expanded_names(variable.value.value_or("")) : Strings{};
}

// Sets each of the job's own variables after those that it is built from.
class VariableOrder {
public:
    VariableOrder(std::vector<Variable> merged, const std::vector<Variable>& own)
        : merged_(std::move(merged)), own_(own), is_taken_(merged_.size()) {}

    std::vector<Variable> sort() {
        for (size_t i = 0; i < merged_.size(); ++i) take(i, 0);
        return std::move(sorted_);
    }

private:
    void take(size_t index, size_t depth) {
        constexpr size_t longest_chain = 100;
        if (is_taken_[index]) return;
        is_taken_[index] = true;
        const Variable& variable = merged_[index];
        const bool moves_others = depth < longest_chain && (depth > 0 || is_among(variable, own_));
        for (const std::string& name : moves_others ? names_used_by(variable) : Strings{}) {
            for (size_t i = 0; i < (name == variable.name ? index : merged_.size()); ++i) {
                if (merged_[i].name == name) take(i, depth + 1);
            }
        }
        sorted_.push_back(variable);
    }

    std::vector<Variable> merged_;
    const std::vector<Variable>& own_;
    std::vector<bool> is_taken_;
    std::vector<Variable> sorted_;
};

}  // namespace

Strings expanded_names(std::string_view text, bool required_only) {
    Strings names;
    for (size_t at = text.find('$'); at != std::string_view::npos; at = text.find('$', at + 1)) {
        const bool is_braced = text.substr(at).starts_with("${");
        const std::string_view rest = text.substr(at + (is_braced ? 2 : 1));
        const size_t length = variable_name_length(rest);
        const bool has_default = is_braced && rest.substr(length, 2).find_first_of("-+=") != std::string_view::npos &&
                                 !rest.substr(length).starts_with('}');
        if (length > 0 && !(required_only && has_default)) names.emplace_back(rest.substr(0, length));
    }
    return names;
}

void merge_variables(std::vector<Variable>& variables, const std::vector<Variable>& own) {
    if (variables.empty()) {
        variables = own;
        return;
    }
    for (const Variable& variable : own) {
        const auto last = std::ranges::find(variables.rbegin(), variables.rend(), variable.name, &Variable::name);
        if (last == variables.rend()) {
            variables.push_back(variable);
        } else if (is_among(variable.name, names_used_by(variable))) {
            // It builds on the shared value, as PATH=$PATH:/x does.
            variables.insert(last.base(), variable);
        } else {
            *last = variable;
        }
    }
    variables = VariableOrder(std::move(variables), own).sort();
}

bool keeps_array_size(const Variable& variable) {
    return is_among(variable.name, Strings{"SLURM_ARRAY_TASK_COUNT", "SLURM_ARRAY_TASK_MIN", "SLURM_ARRAY_TASK_MAX"});
}

bool is_added_by_jsub(const Variable& variable) {
    return keeps_array_size(variable) || variable.name == project_variable;
}

}  // namespace jsub::jobfile
