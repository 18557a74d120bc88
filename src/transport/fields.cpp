#include "jsub/transport/fields.hpp"

namespace jsub::transport {
namespace {

std::string_view text_of_section(const Reply& reply, const std::string& name) {
    const auto found = reply.find(name);
    return found != reply.end() ? found->second : std::string_view();
}

}  // namespace

void add_input(Request& request, const std::string& name, const std::string& text) {
    request.inputs[name] = text;
}

void add_input(Request& request, const std::string& name, const Strings& list) {
    request.inputs[name] = list;
}

void add_input(Request& request, const std::string& name, bool flag) {
    request.inputs[name] = flag ? "yes" : "";
}

void add_input(Request& request, const std::string& name, std::int64_t number) {
    request.inputs[name] = std::to_string(number);
}

void read_section(const Reply& reply, const std::string& name, std::string& text) {
    text = text_of_section(reply, name);
}

void read_section(const Reply& reply, const std::string& name, Strings& list) {
    list = fields_of(text_of_section(reply, name));
}

void read_section(const Reply& reply, const std::string& name, bool& flag) {
    flag = reply.contains(name);
}

void read_section(const Reply& reply, const std::string& name, std::int64_t& number) {
    number = parse_number(trim(text_of_section(reply, name))).value_or(0);
}

void read_section(const Reply& reply, const std::string& name, std::map<std::string, std::string>& texts) {
    const std::string prefix = name + ' ';
    for (auto entry = reply.lower_bound(prefix); entry != reply.end() && entry->first.starts_with(prefix); ++entry)
        texts[entry->first.substr(prefix.size())] = entry->second;
}

}  // namespace jsub::transport
