#include "jsub/util/error.hpp"

#include "support.hpp"

namespace jsub {

// Users' scripts depend on these.
TEST_CASE("each fault keeps its code and its exit status") {
    const std::vector<std::tuple<Fault, std::string, int>> cases = {{Fault::failed, "failed", 1},
                                                                    {Fault::not_found, "not-found", 1},
                                                                    {Fault::rejected, "rejected", 1},
                                                                    {Fault::no_answer, "no-answer", 1},
                                                                    {Fault::internal, "internal", 1},
                                                                    {Fault::usage, "usage", 2},
                                                                    {Fault::unreachable, "unreachable", 3},
                                                                    {Fault::login_refused, "login-refused", 3},
                                                                    {Fault::interrupted, "interrupted", 130}};
    for (const auto& [fault, code, status] : cases) {
        CAPTURE(code);
        CHECK(std::string(fault_code(fault)) == code);
        CHECK(parse_fault(code) == fault);
        CHECK(exit_status_for(fault) == status);
    }
    for (const char* unknown : {"", "not_found", "USAGE"}) CHECK(parse_fault(unknown) == Fault::failed);
}

}  // namespace jsub
