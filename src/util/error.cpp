#include "jsub/util/error.hpp"

#include <cerrno>
#include <system_error>

namespace jsub {

void throw_errno(const std::string& action) {
    const std::string reason = std::generic_category().message(errno);
    throw Error(Fault::failed, action + ": " + reason);
}

}  // namespace jsub
