#pragma once

#include "jsub/backend/files.hpp"
#include "jsub/cli/terminal/terminal.hpp"
#include "jsub/ops/files/transfer.hpp"

namespace jsub::cli {

std::string files_table(const std::vector<backend::FileEntry>& entries, bool long_form, const Stream& stream);

/// What a transfer did, in a line or two.
std::string describe_transfer(const ops::Transfer& transfer, std::string_view verb);

}  // namespace jsub::cli
