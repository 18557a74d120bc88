#include "jsub/backend/google/builds.hpp"

#include <fmt/format.h>

#include <fstream>

#include "jsub/backend/google/cleaning.hpp"
#include "jsub/backend/google/order.hpp"
#include "jsub/backend/google/task_state.hpp"
#include "jsub/backend/host/builds.hpp"
#include "jsub/job/token.hpp"
#include "jsub/slurm/reasons.hpp"
#include "jsub/transport/framing.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/util/interrupt.hpp"

namespace jsub::backend::google {
namespace {

constexpr std::chrono::hours longest_build{2};
constexpr std::chrono::seconds pause_in_build{1};

// A VM's image has none of these, and it would cost a VM to find that out.
void check_has_tool(Cloud& cloud, const BuildRequest& request) {
    if (request.recipe.image() != nullptr || request.plan.options.has("image")) return;
    const std::string tool = request.recipe.tool() != nullptr ? request.recipe.tool()->tool : "micromamba";
    if (cloud.bucket.find(cloud.path("bin/" + tool)) || cloud.bucket.find(cloud.path("bin/micromamba"))) return;
    throw Error(Fault::failed,
                fmt::format("the environment needs {}, which {} does not have yet", tool, cloud.profile.name),
                fmt::format("Run `jsub init -C {} --{} FILE_OR_URL` with its build for Linux on x86_64.",
                            cloud.profile.name, tool));
}

// One remote call, as a job of Batch.
class BuildJob {
public:
    BuildJob(Cloud& cloud, const BuildRequest& build, const transport::Request& call)
        : cloud_(cloud), build_(build), call_(call), run_(cloud.profile.run_folder(token_)) {}

    transport::Reply run() {
        try {
            start();
            wait();
        } catch (const Error&) {
            stop();
            throw;
        }
        if (has_secrets_) cloud_.batch.remove_secrets(token_);
        remove_objects(cloud_, cloud_.bucket.list(run_ + '/'), true);
        if (parser_.status() != 0) throw transport::script_error(reply_);
        return reply_;
    }

private:
    void store_payload() {
        const TemporaryFolder scratch;
        std::ofstream file(scratch.path() / "payload", std::ios::binary);
        call_.options.payload([&](std::string_view bytes) { file << bytes; });
        if (!file.flush()) throw_errno("cannot write in " + scratch.path().string());
        cloud_.bucket.upload(scratch.path() / "payload", run_ + "/payload");
    }

    void start() {
        slurm::Options options;
        options.set({"cpus-per-task", "4"});
        for (const char* name : {"disk", "image"}) {
            if (const auto value = build_.plan.options.value(name)) options.set({name, value});
        }
        Order order{.machine = choose_machine(options),
                    .limit = longest_build,
                    .needs_docker = build_.recipe.image() != nullptr,
                    .run = run_};
        transport::Request stored = call_;
        const Strings secrets = std::get<Strings>(stored.inputs.extract("secrets").mapped());
        has_secrets_ = !secrets.empty();
        if (has_secrets_) order.secret = cloud_.batch.store_secrets(token_, secrets, std::chrono::days(3));
        if (call_.options.payload) store_payload();
        cloud_.bucket.write(
            run_ + "/files",
            pack_run({{"script", transport::stored_script(stored)},
                      {"snapshot", as_fields(build_.recipe.tool() != nullptr ? build_.snapshot : Strings{})},
                      {"settings", dump({{"marker", marker_}, {"key", build_.key}})}}));
        cloud_.events.note(fmt::format("Renting {}, to build the job's environment once.", describe_order(order)));
        cloud_.batch.create(token_, batch_job_for(order, cloud_.profile));
    }

    // Batch is asked before the bucket, so that the build cannot end unseen between the two.
    void wait() {
        for (std::uint64_t offset = 0;; pause_for(pause_in_build)) {
            BatchJob batch = cloud_.batch.find(token_);
            const auto outcome = cloud_.bucket.read(run_ + "/outcome");
            cloud_.bucket.read(
                run_ + "/output",
                [&](std::string_view bytes) {
                    offset += bytes.size();
                    parser_.feed(bytes);
                },
                offset);
            if (outcome && outcome->empty()) return;
            if (outcome) throw Error(Fault::failed, "the build failed: " + printable(*outcome));
            if (batch.has_ended()) batch.tasks = cloud_.batch.list_tasks(token_);
            if (offset == 0 || batch.has_ended()) report_on(batch);
        }
    }

    void report_on(const BatchJob& batch) {
        job::Job job;
        job.tasks = {judge_task({{}, &batch, batch.tasks.empty() ? nullptr : &batch.tasks.begin()->second})};
        const std::string& reason = job.tasks.front().reason;
        if (!batch.has_ended()) {
            if (std::exchange(last_reason_, reason) != reason && reason != "VMStarting")
                cloud_.events.note(fmt::format("The build has not started: {}.", slurm::explain_reason(reason).words));
            return;
        }
        const diagnosis::Diagnosis said = explain_reasons(batch, job, cloud_.profile)[reason];
        throw Error(Fault::failed,
                    fmt::format("the build ended as {}. {}\n{}", job.tasks.front().state.name(), said.explanation,
                                join(said.lines, "\n")),
                    said.command.starts_with("jsub init") ? fmt::format("Run `{}`.", said.command) : "Submit again.");
    }

    // Its time limit ends it if Batch cannot be told.
    void stop() try {
        cloud_.batch.cancel(token_);
        if (has_secrets_) cloud_.batch.remove_secrets(token_);
    } catch (const Error&) {
        cloud_.events.note("The build's VM may go on until its time is up.");
    }

    void take(const std::string& section, std::string_view bytes) {
        if (section.starts_with("stream"))
            return call_.options.on_stream(contains(section, " ") ? split(section, ' ', 2).back() : "", bytes);
        reply_[section] += bytes;
    }

    Cloud& cloud_;
    const BuildRequest& build_;
    const transport::Request& call_;
    std::string token_ = job::new_token();
    std::string marker_ = random_hex(16);
    std::string run_;
    bool has_secrets_ = false;
    std::string last_reason_ = "WaitingForVM";
    transport::Reply reply_;
    transport::ReplyParser parser_{
        marker_, [this](const std::string& section, std::string_view bytes) { take(section, bytes); }};
};

}  // namespace

void build_on_vm(Cloud& cloud, const BuildRequest& request) {
    check_has_tool(cloud, request);
    Host host = cloud.as_host([&](const transport::Request& call) { return BuildJob(cloud, request, call).run(); });
    build_on_host(host, request);
}

}  // namespace jsub::backend::google
