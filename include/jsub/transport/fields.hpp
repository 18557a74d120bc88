#pragma once

#include <cstdint>
#include <optional>

#include "jsub/transport/request.hpp"
#include "jsub/util/text.hpp"

namespace jsub::transport {

// How the types that a script declares travel. The code that scripts/bundle.py generates calls these.

void add_input(Request& request, const std::string& name, const std::string& text);
void add_input(Request& request, const std::string& name, const Strings& list);
/// A flag is `yes` or empty.
void add_input(Request& request, const std::string& name, bool flag);
void add_input(Request& request, const std::string& name, std::int64_t number);

void read_section(const Reply& reply, const std::string& name, std::string& text);
/// Each item ends in a NUL.
void read_section(const Reply& reply, const std::string& name, Strings& list);
/// A flag is set if the section is there.
void read_section(const Reply& reply, const std::string& name, bool& flag);
void read_section(const Reply& reply, const std::string& name, std::int64_t& number);
/// The sections that are headed `NAME KEY`, by key.
void read_section(const Reply& reply, const std::string& name, std::map<std::string, std::string>& texts);

template <typename Value>
void read_section(const Reply& reply, const std::string& name, std::optional<Value>& value) {
    if (reply.contains(name)) read_section(reply, name, value.emplace());
}

}  // namespace jsub::transport
