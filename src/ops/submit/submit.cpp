#include "jsub/ops/submit/submit.hpp"

#include <fmt/format.h>

#include <set>

#include "jsub/job/token.hpp"
#include "jsub/jobfile/stored.hpp"
#include "jsub/ops/completions.hpp"
#include "jsub/ops/interactive/job_files.hpp"
#include "jsub/ops/jobs/status.hpp"
#include "jsub/ops/submit/datasets.hpp"
#include "jsub/ops/submit/dependencies.hpp"
#include "jsub/ops/submit/description.hpp"
#include "jsub/ops/submit/hub_datasets.hpp"
#include "jsub/ops/submit/limit_check.hpp"
#include "jsub/ops/submit/pending.hpp"
#include "jsub/ops/submit/preparation.hpp"
#include "jsub/ops/submit/retries.hpp"
#include "jsub/slurm/duration.hpp"
#include "jsub/slurm/log_pattern.hpp"
#include "jsub/util/display.hpp"

namespace jsub::ops {
namespace {

std::string describe_dependency(const plan::JobPlan& plan) {
    std::string given = plan.options.value("dependency").value_or("");
    if (plan.spec.needs.empty()) return given;
    return "after " + join(plan.spec.needs, ", ") + (given.empty() ? "" : ", " + given);
}

job::RunRecord record_of(const project::Project& project, const plan::JobPlan& plan, const Intent& intent,
                         job::Description description) {
    const auto time_limit = slurm::parse_time_limit(plan.options.value("time").value_or(""));
    return {.name = plan.name,
            .project = project.folder,
            .submitted = unix_time(),
            .log = plan.output.pattern,
            .error_log = plan.error ? plan.error->pattern : "",
            .array = plan.options.value("array").value_or(""),
            .cells = plan.spec.sweep.cells.size(),
            .pack = plan.spec.pack,
            .shares_workdir = plan.spec.shares_workdir,
            .dependency = describe_dependency(plan),
            .commit = plan.origin.commit,
            .dirty = plan.origin.dirty,
            .kind = intent.purpose,
            .time_limit = time_limit ? time_limit->count() : 0,
            .chosen = slurm::format_task_ranges(plan.spec.chosen_cells),
            .origin = project.lineage.first_token,
            .whole = project.lineage.whole,
            .frozen_at = project.frozen ? project.frozen->time : 0,
            .resumes = plan.spec.resume.has_value(),
            .key = intent.pipeline != nullptr ? plan.spec.key : "",
            .pipeline = intent.pipeline != nullptr ? intent.pipeline->name : "",
            .work_token = project.lineage.work_token,
            .description = std::move(description)};
}

// One submit, through as many tries as it takes.
class Submission {
public:
    Submission(backend::Cluster& cluster, const project::Project& project, const plan::Overrides& overrides,
               const Intent& intent)
        : cluster_(cluster),
          project_(project),
          intent_(intent),
          rebuild_(overrides.rebuild),
          spec_(spec_to_submit(project, overrides)) {
        if (is_interactive()) std::ignore = cluster.sessions();
        if (!project.is_settled())
            recipe_ = intent.pipeline != nullptr ? intent.pipeline->recipe
                                                 : environment::make_recipe(spec_.environment, project.files());
        // What a cloud refuses should be refused before the hub is asked.
        if (cluster.capabilities().rents_machines) std::ignore = plan_project(project, spec_, cluster.profile(), "RUN");
        HubCommits commits;
        pin_hub_datasets(spec_.datasets, commits);
        if (project.frozen && overrides.after.empty() && overrides.after_any.empty())
            check_same_predecessors(cluster, spec_, project.frozen->predecessors);
        open_run();
    }

    Submitted run() {
        if (intent_.pipeline == nullptr) retry_through_outage([&] { report_pending_submits(cluster_); });
        LimitCheck limits(cluster_, plan_.options);
        dataset_paths_ =
            project_.is_settled() ? project_.frozen->dataset_paths : locate_datasets(cluster_, spec_.datasets);
        cluster_.runner().warm_up();
        files_ = project_.frozen ? ScannedProject{nullptr, project_.frozen->origin} : scan_project();
        plan_.origin = files_.origin;
        if (project_.frozen && is_interactive())
            cluster_.events().note("Sending no files, since a home folder is no project.");
        if (auto duplicate = find_duplicate()) return std::move(*duplicate);

        for (Retries retries(dataset_paths_.size(), project_.frozen.has_value());;) {
            const backend::SubmitReply reply = submit_once(
                cluster_, make_request(limits), [this] { return fingerprint(); },
                [this] {
                    if (intent_.pipeline != nullptr) intent_.pipeline->on_staged(token_);
                });
            limits.learn_from(reply);
            pass_on_notes(reply);
            const Step step = retries.after(reply.outcome);
            if (step == Step::finish) return result(std::get<backend::Queued>(reply.outcome));
            take(step, reply);
        }
    }

private:
    [[nodiscard]] bool is_interactive() const { return intent_.purpose != job::Purpose::batch; }

    // A predecessor may have ended since the last run was planned.
    void open_run() {
        jobfile::JobSpec spec = spec_;
        token_ = job::new_token();
        predecessors_ = resolve_dependencies(
            cluster_, spec, cluster_.profile().run_folder(token_),
            intent_.pipeline != nullptr ? intent_.pipeline->earlier_jobs : std::vector<job::Job>{});
        if (!project_.lineage.earlier_token.empty()) predecessors_.tokens.push_back(project_.lineage.earlier_token);
        if (!project_.lineage.work_token.empty()) predecessors_.tokens.push_back(project_.lineage.work_token);
        plan_ = plan_project(project_, spec, cluster_.profile(), token_);
        plan_.allocation = intent_.allocation;
        plan_.origin = files_.origin;
        secrets_ = read_secrets(plan_.spec);
    }

    ScannedProject scan_project() {
        if (intent_.pipeline != nullptr) return intent_.pipeline->files;
        ScannedProject scanned = scan_for_jobs({{project_, plan_, recipe_}}, cluster_.profile(), cluster_.events());
        if (is_interactive()) {
            cluster_.events().note(printable(fmt::format(
                "Sending {} from {}.", backend::describe_sending(scanned.upload->unsent(), scanned.upload->total()),
                project_.folder.string())));
        }
        return scanned;
    }

    [[nodiscard]] backend::SubmitRequest make_request(const LimitCheck& limits) const {
        return {.token = token_,
                .project = project_,
                .plan = plan_,
                .recipe = recipe_,
                .upload = files_.upload.get(),
                .record = record_of(project_, plan_, intent_, describe_job(project_, spec_, files_.upload.get())),
                .source = jobfile::format_source(spec_),
                .secrets = secrets_,
                .predecessors = predecessors_.tokens,
                .predecessor_cells = predecessors_.cells,
                .needed_cells = predecessors_.needed_cells,
                .dataset_paths = dataset_paths_,
                .limits_hash = limits.to_confirm(),
                .rebuild = rebuild_,
                .stage_only = intent_.stage_only};
    }

    void take(Step step, const backend::SubmitReply& reply) {
        if (step == Step::resend_archives)
            files_.upload->forget(std::get<backend::ArchivesMissing>(reply.outcome).names);
        if (step == Step::supply_dataset)
            supply_dataset(cluster_, plan_.spec.datasets, std::get<backend::DatasetMissing>(reply.outcome));
        if (step == Step::build) {
            cluster_.environments().build({std::get<backend::Unbuilt>(reply.outcome).key, reply.cuda, recipe_, plan_,
                                           project_.files(), std::exchange(rebuild_, false),
                                           files_.upload ? files_.upload->kept_steps() : project_.frozen->snapshot});
        }
        if (step != Step::repeat) open_run();
    }

    void pass_on_notes(const backend::SubmitReply& reply) {
        for (const std::string& note : environment::notes_on_cuda(plan_.spec, reply.cuda)) {
            if (noted_.insert(note).second) cluster_.events().note(note);
        }
        if (reply.name_taken_from.empty()) return;
        cluster_.events().note(printable(
            fmt::format("The environment name {} now stands for this project's build, and no longer for that of {}.",
                        plan_.spec.environment.name, reply.name_taken_from)));
    }

    // A job of a pipeline has only been staged, so no later submit can be a duplicate of it.
    [[nodiscard]] std::string fingerprint() const {
        if (is_interactive() || intent_.pipeline != nullptr) return "none";
        return fingerprint_of(project_, spec_, recipe_, files_.upload.get(), cluster_.profile());
    }

    // People submit again after Ctrl-C or a lost link, and want one job.
    std::optional<Submitted> find_duplicate() {
        const auto earlier = is_interactive() || intent_.pipeline != nullptr
                                 ? std::nullopt
                                 : take_recovered_job(cluster_, project_.folder);
        if (!earlier || rebuild_ || earlier->fingerprint != fingerprint()) return std::nullopt;
        const std::vector<job::Job> jobs = find_runs(cluster_, {earlier->token}).jobs;
        if (jobs.empty() || jobs.front().summary().state == job::State::cancelled) return std::nullopt;
        cluster_.events().note(
            fmt::format("Job {}, from a submit that broke off, has the same files and options, so no second job was "
                        "queued. Submit again if you want one.",
                        jobs.front().id));
        token_ = earlier->token;
        plan_ = plan_project(project_, spec_, cluster_.profile(), token_);
        Submitted duplicate = result({jobs.front().id, jobs.front().slurm_cluster});
        duplicate.was_queued_before = true;
        return duplicate;
    }

    Submitted result(const backend::Queued& queued) {
        Submitted submitted{"",
                            "",
                            token_,
                            std::move(plan_),
                            "",
                            files_.upload ? files_.upload->total() : backend::Amount{},
                            files_.upload ? files_.upload->sent() : backend::Amount{}};
        submitted.staged_conditions = predecessors_.staged_conditions;
        if (is_interactive() && files_.upload)
            remember_job_files(cluster_.profile(), token_,
                               {files_.upload->index(), withheld_files(submitted.plan, recipe_)});
        complete_submit(cluster_, submitted, queued);
        return submitted;
    }

    backend::Cluster& cluster_;
    const project::Project& project_;
    const Intent& intent_;
    bool rebuild_;
    jobfile::JobSpec spec_;
    environment::Recipe recipe_;
    Strings dataset_paths_;
    ScannedProject files_;
    std::set<std::string> noted_;

    // Of the current run.
    std::string token_;
    Predecessors predecessors_;
    plan::JobPlan plan_;
    Strings secrets_;
};

}  // namespace

Submitted submit(backend::Cluster& cluster, const project::Project& project, const plan::Overrides& overrides,
                 const Intent& intent) {
    return Submission(cluster, project, overrides, intent).run();
}

void complete_submit(backend::Cluster& cluster, Submitted& submitted, const backend::Queued& queued) {
    for (const std::string& notice : queued.notices) cluster.events().note(printable_lines(notice));
    if (queued.id.empty()) return;
    const plan::JobPlan& plan = submitted.plan;
    submitted.id = queued.id;
    submitted.slurm_cluster = queued.slurm_cluster;
    submitted.log =
        slurm::expected_log(plan.output.pattern, queued.id, std::nullopt, plan.options.has("array") ? "" : queued.id);
    Completions completions = cached_completions(cluster.profile(), jobs_topic);
    completions.push_back({queued.id, plan.name});
    cache_completions(cluster.profile(), jobs_topic, completions);
}

}  // namespace jsub::ops
