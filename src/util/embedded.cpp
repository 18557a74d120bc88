#include "jsub/util/embedded.hpp"

#include <map>

namespace jsub {

std::string_view embedded(std::string_view name) {
    using namespace std::literals;
    static const std::map<std::string_view, std::string_view> files = {
#include "templates.inc"
    };
    return files.at(name);
}

}  // namespace jsub
