#pragma once

#include "jsub/jobfile/document.hpp"
#include "jsub/jobfile/spec.hpp"

namespace jsub::jobfile {

// One reader for each part of a job file.

Strings read_commands(Document& document, const YAML::Node& node);
void read_job(Document& document, const YAML::Node& node, JobSpec& spec);
Environment read_environment(Document& document, const YAML::Node& node);
Sweep read_sweep(Document& document, const YAML::Node& node);
std::vector<Dataset> read_datasets(Document& document, const YAML::Node& node);

/// For a key that exists, but in another section: a hint that says where. Otherwise empty.
std::string where_key_belongs(const std::string& key);

}  // namespace jsub::jobfile
