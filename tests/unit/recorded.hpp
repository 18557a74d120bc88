#pragma once

#include <nlohmann/json.hpp>

#include <deque>
#include <stdexcept>

#include "jsub/backend/cluster.hpp"
#include "jsub/transport/connection.hpp"
#include "support.hpp"

namespace jsub {

/// A call that a test expects, and its reply. With none, the connection breaks.
struct Answer {
    std::string call;
    std::optional<transport::Reply> reply = {};
};

/// What a real cluster answered. tests/e2e/record_replies.py says what had happened there.
inline Answer recorded(const std::string& name) {
    const auto file = nlohmann::json::parse(read_file(fs::path(RECORDED_REPLIES) / (name + ".json")).value());
    transport::Reply reply;
    for (const auto& [heading, lines] : file.at("sections").items()) reply[heading] = join(lines.get<Strings>(), "");
    return {file.at("call"), reply};
}

/// The user of the recordings. Each profile has its own host, and so its own cache.
inline config::Profile recorded_profile(const std::string& scheduler = "slurm") {
    config::Profile profile;
    profile.name = "lab";
    profile.host = random_hex(16) + ".invalid";
    profile.scheduler = scheduler;
    profile.found = {.home = "/home/ada", .account = "ada", .site = "lab", .foreign_home = ""};
    return profile;
}

/// A cluster whose host gives these answers in turn. Any other call fails the test.
class ScriptedCluster {
public:
    explicit ScriptedCluster(std::deque<Answer> script, const std::string& scheduler = "slurm")
        : answers(std::move(script)),
          cluster(recorded_profile(scheduler), {.note = [this](const std::string& note) { notes += note + '\n'; }},
                  [this](const transport::Request& request) { return answer(request); }) {}
    explicit ScriptedCluster(const std::string& recording, const std::string& scheduler = "slurm")
        : ScriptedCluster(std::deque{recorded(recording)}, scheduler) {}
    ScriptedCluster(const ScriptedCluster&) = delete;
    ScriptedCluster& operator=(const ScriptedCluster&) = delete;

    /// One input of each call so far that has it.
    [[nodiscard]] Strings sent(const std::string& input) const {
        Strings values;
        for (const transport::Request& request : requests) {
            if (request.inputs.contains(input)) values.push_back(std::get<std::string>(request.inputs.at(input)));
        }
        return values;
    }

    /// Those that have not been asked for yet.
    std::deque<Answer> answers;
    std::vector<transport::Request> requests;
    std::string notes;
    backend::Cluster cluster;

private:
    transport::Reply answer(const transport::Request& request) {
        if (answers.empty() || answers.front().call != request.name)
            throw std::logic_error("unexpected call: " + std::string(request.name));
        const std::optional<transport::Reply> reply = answers.front().reply;
        answers.pop_front();
        requests.push_back({request.name, request.script, request.inputs, request.arguments});
        if (request.options.payload) request.options.payload([](std::string_view) {});
        if (request.options.meanwhile) request.options.meanwhile();
        if (!reply) throw transport::LostCall(Fault::unreachable, "lost the connection");
        transport::throw_if_failed(*reply);
        return *reply;
    }
};

}  // namespace jsub
