#include "jsub/ops/submit/pipeline.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <set>

#include "jsub/job/token.hpp"
#include "jsub/ops/jobs/history.hpp"
#include "jsub/ops/jobs/status.hpp"
#include "jsub/ops/submit/dependencies.hpp"
#include "jsub/ops/submit/hub_datasets.hpp"
#include "jsub/ops/submit/pending.hpp"
#include "jsub/util/hash.hpp"

namespace jsub::ops {
namespace {

// What the jobs after it need to know of a run that has no job yet.
job::Job as_staged_job(const Submitted& staged, const project::Project& project) {
    const jobfile::JobSpec& spec = staged.plan.spec;
    job::RunRecord record;
    record.array = staged.plan.options.value("array").value_or("");
    record.cells = spec.sweep.cells.size();
    record.chosen = slurm::format_task_ranges(spec.chosen_cells);
    job::Job job;
    job.name = job.pipeline.key = spec.key;
    job.token = staged.token;
    job.first_token = project.lineage.first_token.empty() ? staged.token : project.lineage.first_token;
    job.all_indexes = slurm::parse_task_ranges(project.lineage.whole).value_or(std::vector<slurm::TaskIndex>{});
    job.workdir = staged.plan.work_folder;
    job.work_token = project.lineage.work_token.empty() ? staged.token : project.lineage.work_token;
    job.shares_workdir = spec.shares_workdir;
    job.resumes = spec.resume.has_value();
    for (const auto index : record.indexes()) job.tasks.emplace_back().index = index;
    return job;
}

// Each job is first made ready as a run that nothing starts. One last call then queues them all.
class PipelineSubmission {
public:
    PipelineSubmission(backend::Cluster& cluster, Pipeline pipeline)
        : cluster_(cluster),
          pipeline_(std::move(pipeline)),
          folder_(pipeline_.jobs.front().project.folder),
          known_(pipeline_.stand_ins) {}

    SubmittedPipeline run() {
        retry_through_outage([&] { report_pending_submits(cluster_); });
        const std::string fingerprint = prepare();
        if (auto duplicate = find_duplicate(fingerprint)) return std::move(*duplicate);

        PendingSubmit pending(cluster_, pipeline_note + job::new_token(), folder_);
        pending.append(fingerprint);
        std::optional<std::vector<backend::Queued>> queued;
        try {
            for (const JobRequest& request : pipeline_.jobs) stage(request, pending);
            queued = launch();
        } catch (const Error& error) {
            if (error.fault() == Fault::interrupted)
                throw Error(Fault::interrupted, "interrupted", "`jsub ps` tells whether the pipeline was queued.");
            if (!error.is_outage()) discard(pending);
            throw;
        }
        if (!queued) queued = find_after_break();
        if (queued->empty()) {
            discard(pending);
            throw Error(Fault::unreachable, "the connection broke, and no job of the pipeline was queued",
                        "Submit again.");
        }
        pending.remove();
        for (size_t i = 0; i < staged_.size(); ++i) complete_submit(cluster_, staged_[i], queued->at(i));
        return {'p' + staged_.front().id, pipeline_.name, std::move(staged_)};
    }

private:
    // Whatever the laptop can find wrong with any job shows before the first is built. Returns the fingerprint.
    std::string prepare() {
        const config::Profile& profile = cluster_.profile();
        HubCommits commits;
        std::set<std::string> rebuilt;
        for (auto& [project, overrides] : pipeline_.jobs) {
            plans_.push_back(plan_submit(project, overrides, profile));
            recipes_.push_back(project.frozen ? environment::Recipe{}
                                              : environment::make_recipe(project.spec.environment, project.folder));
            overrides.rebuild = overrides.rebuild && rebuilt.insert(recipes_.back().key).second;
            pin_hub_datasets(project.spec.datasets, commits);
        }
        std::vector<JobToSend> jobs;
        for (size_t i = 0; i < plans_.size(); ++i) jobs.push_back({pipeline_.jobs[i].project, plans_[i], recipes_[i]});
        if (!jobs.front().project.frozen) files_ = scan_for_jobs(jobs, profile, cluster_.events());
        Strings parts;
        for (const job::Job& job : pipeline_.stand_ins) parts.push_back(job.token);
        for (size_t i = 0; i < jobs.size(); ++i) {
            const auto& [project, overrides] = pipeline_.jobs[i];
            parts.push_back(fingerprint_of(project, spec_to_submit(project, overrides), recipes_[i],
                                           i == 0 ? files_.upload.get() : nullptr, profile));
        }
        return sha256(join(parts, " "));
    }

    // People submit again after Ctrl-C or a lost link, and want one pipeline.
    std::optional<SubmittedPipeline> find_duplicate(const std::string& fingerprint) {
        const auto earlier = take_recovered_job(cluster_, folder_);
        if (!earlier || earlier->fingerprint != fingerprint || pipeline_.jobs.front().overrides.rebuild)
            return std::nullopt;
        const std::vector<job::Job> first = find_runs(cluster_, {earlier->token}).jobs;
        const std::vector<job::Job> jobs = first.empty() ? first : find_pipeline(cluster_, first.front()).jobs;
        const auto was_cancelled = [](const job::Job& job) { return job.summary().state == job::State::cancelled; };
        if (jobs.size() != plans_.size() || std::ranges::any_of(jobs, was_cancelled)) return std::nullopt;
        SubmittedPipeline duplicate{jobs.front().pipeline.id, pipeline_.name, {}, true};
        for (size_t i = 0; i < jobs.size(); ++i) {
            const auto& [project, overrides] = pipeline_.jobs[i];
            Submitted& job = duplicate.jobs.emplace_back();
            job.token = jobs[i].token;
            job.plan = plan_project(project, spec_to_submit(project, overrides), cluster_.profile(), job.token);
            complete_submit(cluster_, job, {jobs[i].id, jobs[i].slurm_cluster});
        }
        cluster_.events().note(
            fmt::format("Pipeline {}, from a submit that broke off, has the same files and options, so no "
                        "second one was queued. Submit again if you want one.",
                        duplicate.id));
        return duplicate;
    }

    void stage(const JobRequest& request, PendingSubmit& pending) {
        PipelineContext context{pipeline_.name, files_, recipes_.at(staged_.size()),
                                [&](const std::string& token) { pending.append(token); }};
        for (const std::string& key : request.project.spec.earlier_jobs) {
            const auto found =
                std::ranges::find_if(known_, [&](const job::Job& job) { return job.pipeline.key == key; });
            if (found != known_.end()) context.earlier_jobs.push_back(*found);
        }
        staged_.push_back(
            submit(cluster_, request.project, request.overrides, {.stage_only = true, .pipeline = &context}));
        known_.push_back(as_staged_job(staged_.back(), request.project));
        tokens_.push_back(staged_.back().token);
    }

    std::optional<std::vector<backend::Queued>> launch() {
        backend::PipelineLaunch launch{{}, {}, folder_};
        for (const job::Job& job : pipeline_.stand_ins) launch.stand_ins.push_back(job.token);
        for (const Submitted& job : staged_) launch.jobs.push_back({job.token, job.plan, job.staged_conditions});
        check_predecessors_again();
        return cluster_.runner().launch_pipeline(launch);
    }

    // One may have failed during a long build, and Slurm does not wait for a job that it has forgotten.
    void check_predecessors_again() {
        if (staged_.size() == 1) return;
        for (const job::Job& job : pipeline_.stand_ins) {
            if (pipeline_.needs(job) && (!job.ended() || !job.reruns.empty())) check_may_succeed(cluster_, job);
        }
        jobfile::JobSpec first = spec_to_submit(pipeline_.jobs.front().project, pipeline_.jobs.front().overrides);
        resolve_dependencies(cluster_, first, "");
    }

    std::vector<backend::Queued> find_after_break() try {
        cluster_.events().note("The connection broke; finding out whether the pipeline was queued.");
        std::vector<backend::Queued> queued;
        retry_through_outage([&] { queued = cluster_.runner().settle_pipeline(tokens_); });
        return queued;
    } catch (const Error& error) {
        throw Error(error.fault(), fmt::format("{}; the pipeline may or may not be queued", error.what()),
                    "Before you submit again, run `jsub ps`, which finds out.");
    }

    // If this fails, the note stays for the next command.
    void discard(PendingSubmit& pending) try {
        if (!tokens_.empty() && !cluster_.runner().settle_pipeline(tokens_).empty()) return;
        for (const std::string& token : tokens_) forget_submit(folder_, token);
        pending.remove();
    } catch (const Error& error) {
        spdlog::debug("{}", error.what());
    }

    backend::Cluster& cluster_;
    Pipeline pipeline_;
    fs::path folder_;
    ScannedProject files_;
    std::vector<plan::JobPlan> plans_;
    std::vector<environment::Recipe> recipes_;
    std::vector<job::Job> known_;
    std::vector<Submitted> staged_;
    Strings tokens_;
};

}  // namespace

bool Pipeline::needs(const job::Job& stand_in) const {
    return std::ranges::any_of(
        jobs, [&](const JobRequest& job) { return is_among(stand_in.pipeline.key, job.project.spec.earlier_jobs); });
}

SubmittedPipeline submit_pipeline(backend::Cluster& cluster, Pipeline pipeline) {
    return PipelineSubmission(cluster, std::move(pipeline)).run();
}

}  // namespace jsub::ops
