#include "jsub/backend/host/runner.hpp"

#include <fmt/format.h>

#include "jsub/backend/host/environments.hpp"
#include "jsub/backend/host/metric_stream.hpp"
#include "jsub/backend/host/submit_call.hpp"
#include "jsub/util/gzip.hpp"

namespace jsub::backend {
namespace {

// A launch prints `ID` or `ID;CLUSTER`.
Queued parse_launched_id(std::string_view text) {
    const auto halves = split(text, ';');
    return {std::string(halves.front()), std::string(halves.size() > 1 ? halves.back() : "")};
}

std::vector<Queued> parse_launched_ids(const Strings& texts) {
    std::vector<Queued> jobs;
    for (const std::string& text : texts) jobs.push_back(parse_launched_id(text));
    return jobs;
}

Strings notices_in(std::string_view text) {
    Strings notices;
    for (const std::string_view line : records(text)) {
        if (!trim(line).empty()) notices.emplace_back(line);
    }
    return notices;
}

// A job that is not running cannot record what is done to it, so a file in its run says at which restart that was.
void add_flag_files(Strings& files, job::Action action, const job::Job& job) {
    const std::string path = fmt::format("runs/{}/state/{}", job.token, job::verb_of(action));
    const bool is_one_task = job.id != job.base_id();
    if (!is_one_task)
        files.insert(files.end(), {path, job.tasks.front().index ? "0" : std::to_string(job.summary().restarts)});
    for (const job::Task& task : job.tasks) {
        if (!task.index || !job::applies_to(action, task) || (!is_one_task && task.restarts == 0)) continue;
        files.insert(files.end(), {fmt::format("{}.{}", path, *task.index), std::to_string(task.restarts)});
    }
}

}  // namespace

void HostRunner::warm_up() {
    host_->warm_up();
}

SubmitReply HostRunner::submit(const SubmitRequest& request) try {
    calls::Submit call = make_submit_call(*host_, request);
    add_launch_inputs(call, request.plan);
    add_call_archive(call, *host_, request);
    transport::CallOptions options;
    if (request.upload != nullptr)
        options.payload =
            add_snapshot(call, *request.upload, host_->events(), host_->profile().found.has_zstd && !avoids_zstd_);
    options.meanwhile = [&] {
        // The caller's note of this submit matters more than the cache, should jsub be killed in between.
        if (request.meanwhile) request.meanwhile();
        if (request.upload != nullptr) request.upload->save_index();
    };

    const auto reply = host_->run_logged_in(call, options);
    avoids_zstd_ = avoids_zstd_ || reply.no_zstd;
    // The shell may have been killed while it was reading.
    if (reply.damaged && std::exchange(was_damaged_, true))
        throw Error(Fault::failed, "the project arrived damaged", "Submit again.");
    if (request.upload != nullptr && !reply.no_zstd && !reply.damaged) request.upload->confirm_delivery();
    return {read_outcome(reply, request.plan),
            reply.limits_confirmed,
            {reply.cuda, reply.cpu_builds},
            reply.name_taken_from};
} catch (const transport::LostCall&) {
    return {ReplyLost{}};
} catch (const snapshot::ChangingFile& error) {
    return {FileChanged{error}};
}

SubmitOutcome HostRunner::read_outcome(const calls::Submit::Reply& reply, const plan::JobPlan& plan) const {
    if (reply.id) {
        Queued queued = parse_launched_id(*reply.id);
        queued.notices = notices_in(reply.notices);
        return queued;
    }
    if (reply.limits) return LimitsChanged{*reply.limits};
    if (reply.missing_environment)
        return Rejected{missing_environment(plan.spec.environment.name, *reply.missing_environment)};
    if (reply.missing_archives) return ArchivesMissing{*reply.missing_archives};
    if (reply.unbuilt) return Unbuilt{*reply.unbuilt};
    if (const auto& fields = reply.missing_dataset)
        return DatasetMissing{fields->at(0), fields->at(1), {fields->begin() + 2, fields->end()}};
    if (reply.no_zstd || reply.damaged || reply.cleaned_away) return TryAgain{};
    return Rejected{explain_launch_failure(reply, plan)};
}

std::optional<Queued> HostRunner::find_submitted(const std::string& token, const fs::path& project) {
    const auto reply = host_->query(calls::LookUp{.project = project::project_key(project), .token = token});
    return reply.id ? std::optional(parse_launched_id(*reply.id)) : std::nullopt;
}

std::optional<std::vector<Queued>> HostRunner::launch_pipeline(const PipelineLaunch& launch) try {
    calls::LaunchPipeline call;
    call.project = project::project_key(launch.project);
    call.stand_ins = launch.stand_ins;
    for (const StagedJob& job : launch.jobs) {
        call.tokens.push_back(job.token);
        call.conditions.push_back(join(job.conditions, " "));
    }
    const transport::Reply sections = host_->send(host_->request(call, host_->login_shell()));
    const calls::LaunchPipeline::Reply reply(sections);
    if (reply.refused) {
        // It has the same sections as the submit of that one job would.
        const plan::JobPlan& plan = launch.jobs.at(*reply.refused).plan;
        const Error cause = explain_launch_failure(calls::Submit::Reply(sections), plan);
        throw Error(cause.fault(), fmt::format("no job was queued, because of {}: {}", plan.spec.key, cause.what()),
                    cause.hint());
    }
    std::vector<Queued> jobs = parse_launched_ids(reply.ids);
    jobs.at(0).notices = notices_in(reply.notices);
    return jobs;
} catch (const transport::LostCall&) {
    return std::nullopt;
}

std::vector<Queued> HostRunner::settle_pipeline(const Strings& tokens) {
    return parse_launched_ids(host_->query(calls::SettlePipeline{.tokens = tokens}).ids);
}

Status HostRunner::status(const StatusQuery& query) {
    using Scope = StatusQuery::Scope;
    using Detail = StatusQuery::Detail;
    static const std::map<Scope, std::string> scopes = {{Scope::recent, "recent"},
                                                        {Scope::all, "all"},
                                                        {Scope::chosen, "ids"},
                                                        {Scope::latest, "latest"},
                                                        {Scope::latest_or_any, "latest_or_any"}};
    static const std::map<Detail, std::string> details = {
        {Detail::none, "none"}, {Detail::usage, "usage"}, {Detail::causes, "causes"}};
    calls::Status call;
    call.scope = scopes.at(query.scope);
    call.detail = details.at(query.detail);
    call.id_list = join(query.keys, ",");
    call.project = query.project.empty() ? "none" : project::project_key(query.project);
    if (query.cell) call.cell = std::to_string(*query.cell);
    add_status_inputs(call);
    if (query.metrics == nullptr) return read_status_reply(host_->query_status(call), query);
    try {
        return ask_with_metrics(call, query);
    } catch (const transport::LostCall&) {
        return ask_with_metrics(call, query);
    }
}

Status HostRunner::ask_with_metrics(const calls::Status& status_call, const StatusQuery& query) {
    using Logs = MetricQuery::Logs;
    const MetricQuery& wanted = *query.metrics;
    calls::Metrics call;
    call.patterns = wanted.patterns;
    call.separator = separating_file;
    call.logs = wanted.logs == Logs::none ? "none" : wanted.logs == Logs::small ? "small" : "all";

    const std::string known = gzip(describe_known_files(wanted.files));
    MetricStream stream(wanted.files);
    std::uint64_t done = 0;
    Gunzip unpacked([&](std::string_view bytes) {
        stream.feed(bytes);
        host_->events().progress("Reading", done += bytes.size(), 0);
    });
    // Walking many large work folders is silent for long.
    const transport::CallOptions options{
        .payload = [&](const Sink& sink) { sink(known); },
        .on_stream = [&](std::string_view, std::string_view bytes) { unpacked.feed(bytes); },
        .timeout = std::chrono::minutes(10)};
    // It takes the inputs of the status call too, and has its sections.
    transport::Request request = host_->request(call, host_->fastest_shell(), options);
    status_call.add_to(request);
    // A copy has its patterns in it, so one is kept only of the usual script.
    const transport::Reply sections =
        wanted.patterns == metrics::usual_metric_files ? host_->send_keeping_copy(request) : host_->send(request);
    unpacked.finish();

    Status status = read_status_reply(calls::Status::Reply(sections), query);
    if (!status.tokens.empty()) stream.finish();
    const Strings related = calls::Metrics::Reply(sections).related;
    const auto first = std::stable_partition(status.jobs.begin(), status.jobs.end(),
                                             [&](const job::Job& job) { return !is_among(job.token, related); });
    status.related.assign(std::make_move_iterator(first), std::make_move_iterator(status.jobs.end()));
    status.jobs.erase(first, status.jobs.end());
    return status;
}

void HostRunner::control(job::Action action, const std::vector<job::Job>& jobs) {
    std::map<std::string, calls::Control> by_cluster;
    for (const job::Job& job : jobs) {
        calls::Control& call = by_cluster[job.slurm_cluster];
        call.action = job::verb_of(action);
        call.cluster = job.slurm_cluster;
        for (const std::string& id : job::scheduler_ids(action, job)) {
            if (!is_among(id, call.ids)) call.ids.push_back(id);
        }
        if (action == job::Action::cancel && job.has_parts && job.id == job.base_id())
            call.growing.push_back(job.token);
        if (job.id != job.base_id() && job.summary().is_unqueued) call.has_unqueued = true;
        if ((action == job::Action::cancel || action == job::Action::requeue) && !job.token.empty())
            add_flag_files(call.flag_files, action, job);
    }
    for (const auto& [cluster, call] : by_cluster) host_->run(call);
}

}  // namespace jsub::backend
