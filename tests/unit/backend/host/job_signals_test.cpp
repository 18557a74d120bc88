#include "jsub/backend/host/calls.hpp"
#include "support.hpp"

namespace jsub::backend {

TEST_CASE("a job sees the handler of a program that keeps changing between running and sleeping") {
    CHECK(bash_output(std::string(calls::job_main.slurm) + R"sh(
        exec 3< <(trap : USR1; echo; while :; do jsub_pause 0.0001; done)
        program=$! jsub_number=$(kill -l USR1) seen=0
        read -r -u 3
        for _ in {1..1000}; do jsub_handles_signal "$program" && ((++seen)); done
        kill "$program"
        echo "$seen")sh") == "1000\n");
}

}  // namespace jsub::backend
