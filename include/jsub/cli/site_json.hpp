#pragma once

#include "jsub/cli/terminal.hpp"
#include "jsub/workflow/survey.hpp"

namespace jsub::cli {

Json survey_json(const workflow::Survey& survey);

}  // namespace jsub::cli
