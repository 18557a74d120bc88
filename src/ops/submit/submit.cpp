#include "jsub/ops/submit/submit.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "jsub/backend/host/status_reply.hpp"
#include "jsub/backend/limits.hpp"
#include "jsub/backend/slurm/rejection.hpp"
#include "jsub/job/job.hpp"
#include "jsub/ops/completions.hpp"
#include "jsub/ops/jobs/status.hpp"
#include "jsub/ops/setup/environments.hpp"
#include "jsub/ops/submit/datasets.hpp"
#include "jsub/ops/submit/dependencies.hpp"
#include "jsub/ops/submit/pending.hpp"
#include "jsub/ops/submit/provision.hpp"
#include "jsub/ops/submit/rerun.hpp"
#include "jsub/plan/arrays.hpp"
#include "jsub/plan/direct.hpp"
#include "jsub/plan/render.hpp"
#include "jsub/project/called_scripts.hpp"
#include "jsub/project/sweep_readers.hpp"
#include "jsub/slurm/duration.hpp"
#include "jsub/slurm/log_pattern.hpp"
#include "jsub/slurm/reports.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/embedded.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/util/shell.hpp"

namespace jsub::ops {
namespace {

// A call may be needed for each of: new limits, lost packs, the environment, an unsteady file, a lost link.
constexpr size_t most_calls = 7;

plan::JobPlan plan_project(const project::Project& project, const jobfile::JobSpec& spec,
                           const config::Profile& profile, const std::string& token) {
    const std::string name = project.folder.filename();
    return plan::plan_job(spec, profile, name.empty() ? "job" : name, token);
}

jobfile::JobSpec spec_to_submit(const project::Project& project, const plan::Overrides& overrides) {
    jobfile::JobSpec spec = plan::apply_overrides(project.spec, overrides);
    if (!project.frozen) spec.own_launcher = project::find_launcher_in_scripts(project.folder, spec);
    return spec;
}

Strings read_secrets(const jobfile::JobSpec& spec) {
    Strings secrets;
    for (const jobfile::Variable& variable : spec.variables) {
        if (variable.value) continue;
        const auto value = environment_variable(variable.name);
        if (!value) {
            throw Error(Fault::usage, fmt::format("the job needs the secret {}, which is not set here", variable.name),
                        fmt::format("Run `export {}=...`, and submit again.", variable.name));
        }
        secrets.push_back(variable.name + '=' + *value);
    }
    return secrets;
}

Strings log_paths(const plan::JobPlan& plan) {
    Strings paths = {slurm::expand_pattern(plan.output.pattern, {})};
    if (plan.error) paths.push_back(slurm::expand_pattern(plan.error->pattern, {}));
    return paths;
}

job::RunRecord record_of(const project::Project& project, const plan::JobPlan& plan, const snapshot::Origin& origin,
                         const Purpose& purpose) {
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
            .dependency = plan.options.value("dependency").value_or(""),
            .commit = origin.commit,
            .dirty = origin.dirty,
            .kind = purpose.kind,
            .time_limit = time_limit ? time_limit->count() : 0,
            .chosen = slurm::format_task_ranges(plan.spec.chosen_cells),
            .origin = project.lineage.first_token,
            .whole = project.lineage.whole,
            .frozen_at = project.frozen ? project.frozen->time : 0};
}

void check_copies(const plan::JobPlan& plan, const backend::Amount& project, const config::Profile& profile) {
    const size_t copies = plan::count_work_folders(plan);
    if (copies == 1 || copies * project.files <= profile.file_limit()) return;
    throw Error(Fault::failed,
                fmt::format("{} work folders of {} would pass the limit of {} files", copies,
                            count_of(project.files, "file"), profile.file_limit()),
                "Leave files out in .jsubignore, or set `workdir: shared` under `job:`.");
}

backend::SnapshotUpload prepare_upload(const project::Project& project, const plan::JobPlan& plan,
                                       const environment::Recipe& recipe, const config::Profile& profile,
                                       const backend::Events& events) {
    backend::SnapshotUpload upload(project.folder, profile, withheld_files(plan, recipe));
    check_copies(plan, upload.total(), profile);
    project::check_sweep_is_read(plan.spec, upload.scan());
    if (plan.spec.entrypoint != project.spec.entrypoint)
        project::check_script_takes_arguments(project.folder, project.spec);
    for (const Strings& notes : {project.notes, plan.notes, project::notes_on_files(plan.spec, upload.scan())}) {
        for (const std::string& note : notes) events.note(note);
    }
    return upload;
}

transport::Request submit_request(const project::Project& project, const plan::JobPlan& plan,
                                  const config::Profile& profile, const std::string& token) {
    Strings folders = {profile.log_folder()};
    for (const std::string& path : log_paths(plan)) {
        if (path != "/dev/null") folders.push_back(fs::path(path).parent_path());
    }
    // On a login node, sbatch would otherwise inherit the secrets from the user's own shell.
    Strings unset = plan.options.overriding_variables();
    for (const jobfile::Variable& variable : plan.spec.variables) {
        if (!variable.value) unset.push_back(variable.name);
    }
    Strings chosen;
    for (const slurm::TaskIndex index :
         plan.spec.chosen_cells.empty() ? plan.spec.chosen_cells : plan::list_allocations(plan.spec))
        chosen.push_back(std::to_string(index));
    Strings dataset_names;
    for (const jobfile::Dataset& dataset : plan.spec.datasets) dataset_names.push_back(dataset.name);
    return {{"store", "enclosing_job", "scheduler/queue", "scheduler/limits", "settle", "launch_sweep", "runtime",
             "conda", "use_environment", "datasets", "submit"},
            {{"token", token},
             {"project", project::project_key(project.folder)},
             {"cells", jobfile::format_cells(plan.spec.sweep)},
             {"allocations", std::to_string(plan.allocations)},
             {"chosen", chosen},
             {"origin", project.lineage.first_token},
             {"earlier", project.lineage.earlier_token},
             {"throttle", plan.spec.max_parallel == 0 ? "" : std::to_string(plan.spec.max_parallel / plan.spec.pack)},
             {"dependency", plan.options.value("dependency").value_or("")},
             {"held", backend::flag(plan.options.has("hold"))},
             {"script", plan::render_script(plan, profile)},
             {"helpers", plan::runtime_helpers(plan, profile)},
             {"secrets", read_secrets(plan.spec)},
             {"unset", unset},
             {"folders", folders},
             {"dataset_names", dataset_names}}};
}

// One submit, through as many calls as it takes.
class Submission {
public:
    Submission(backend::Cluster& cluster, const project::Project& project, const plan::Overrides& overrides,
               const Purpose& purpose)
        : cluster_(cluster),
          project_(project),
          purpose_(purpose),
          rebuild_(overrides.rebuild),
          spec_(spec_to_submit(project, overrides)) {
        if (!project.frozen) recipe_ = environment::make_recipe(spec_.environment, project.folder);
        if (project.frozen && overrides.after.empty() && overrides.after_any.empty())
            check_same_predecessors(cluster, spec_, project.frozen->predecessors);
        open_run();
    }

    Submitted run() {
        report_pending_submits(cluster_);
        backend::LimitCheck limits(cluster_, plan_.options);
        const std::optional<project::Frozen>& frozen = project_.frozen;
        const Strings dataset_paths = frozen ? frozen->dataset_paths : locate_datasets(cluster_, spec_.datasets);
        cluster_.warm_up();
        const snapshot::Origin origin = frozen ? frozen->origin : scan_project();
        if (frozen && !purpose_.kind.empty())
            cluster_.events().note("Sending no files, since a home folder is no project.");
        if (auto duplicate = find_duplicate()) return std::move(*duplicate);

        for (size_t call = 1; call <= most_calls + dataset_paths.size(); ++call) {
            request_.inputs["record"] = job::format_record(record_of(project_, plan_, origin, purpose_));
            request_.inputs["limits"] = limits.to_confirm();
            request_.inputs["dataset_paths"] = dataset_paths;
            request_.inputs["rebuild"] = backend::flag(rebuild_);
            std::optional<transport::Reply> reply;
            try {
                if (upload_) upload_->load(request_, cluster_.events());
                reply = call_to_queue(cluster_, request_, token_, project_.folder, [this] { return fingerprint(); });
            } catch (const snapshot::ChangingFile&) {
                if (call >= most_calls / 2) throw;
                continue;
            }
            if (reply) {
                if (upload_ && !reply->has("no_zstd")) upload_->confirm_delivery();
                limits.hear(*reply);
                pass_notes(*reply);
                if (reply->has("id")) return result(*reply);
                if (reply->has("limits")) continue;
                mend(*reply);
            }
            // That run may be closed for good, and a predecessor may have ended meanwhile.
            open_run();
        }
        throw Error(Fault::unreachable, "the submit broke off again and again, and no job was queued",
                    "Check your network, and submit again.");
    }

private:
    snapshot::Origin scan_project() {
        const fs::path hint =
            backend::cache_folder_of(cluster_.profile()) / "dirty" / project::project_key(project_.folder);
        const std::string suspect = read_file(hint).value_or("");
        snapshot::OriginQuery query(project_.folder, suspect);
        upload_ = prepare_upload(project_, plan_, recipe_, cluster_.profile(), cluster_.events());
        if (!purpose_.kind.empty()) {
            cluster_.events().note(printable(fmt::format("Sending {} from {}.",
                                                         backend::describe_sending(upload_->unsent(), upload_->total()),
                                                         project_.folder.string())));
        }
        snapshot::Origin origin = query.answer();
        if (origin.dirty_file != suspect) backend::save_to_cache(hint, origin.dirty_file);
        return origin;
    }

    [[nodiscard]] std::string fingerprint() const {
        const config::Profile& profile = cluster_.profile();
        const std::string files =
            upload_ ? upload_->digest() : join(project_.frozen.value_or(project::Frozen{}).snapshot, "\n");
        return sha256(
            join({project_.folder.string(), purpose_.kind, format_source(spec_), files, recipe_.key,
                  join(read_secrets(spec_), "\n"), join(profile.setup, "\n"), fmt::format("{}", profile.defaults)},
                 "\x1f"));
    }

    // People submit again after Ctrl-C or a lost link, and want one job.
    std::optional<Submitted> find_duplicate() {
        const auto earlier = purpose_.kind.empty() ? take_recovered_job(cluster_, project_.folder) : std::nullopt;
        if (!earlier || rebuild_ || earlier->fingerprint != fingerprint()) return std::nullopt;
        const std::vector<job::Job> jobs = find_runs(cluster_, {earlier->token}).jobs;
        if (jobs.empty() || jobs.front().summary().state == "CANCELLED") return std::nullopt;
        cluster_.events().note(
            fmt::format("Job {}, from a submit that broke off, has the same files and options, so no second job was "
                        "queued. Submit again if you want one.",
                        jobs.front().id));
        token_ = earlier->token;
        plan_ = plan_project(project_, spec_, cluster_.profile(), token_);
        Submitted duplicate = result({{{"id", earlier->id}}});
        duplicate.was_queued_before = true;
        return duplicate;
    }

    void open_run() {
        jobfile::JobSpec spec = spec_;
        token_ = new_token();
        Predecessors predecessors = resolve_dependencies(cluster_, spec, cluster_.profile().run_folder(token_));
        if (!project_.lineage.earlier_token.empty()) predecessors.tokens.push_back(project_.lineage.earlier_token);
        plan_ = plan_project(project_, spec, cluster_.profile(), token_);
        plan_.hold = purpose_.hold;
        request_ = submit_request(project_, plan_, cluster_.profile(), token_);
        if (!cluster_.profile().has_scheduler()) {
            request_.inputs.insert({{"plan", plan::render_keeper_plan(plan_)},
                                    {"gpus", std::to_string(plan::count_gpus(plan_.options))},
                                    {"keeper", plan::keeper_script()},
                                    {"stand_in", std::string(embedded("job/stand_in.sh"))}});
        }
        request_.inputs["stage_only"] = backend::flag(purpose_.stage_only);
        request_.inputs.insert({{"source", printf_escape(format_source(spec_))},
                                {"after", predecessors.tokens},
                                {"after_cells", predecessors.cells}});
        if (project_.frozen) {
            request_.inputs.insert({{"snapshot", project_.frozen->snapshot},
                                    {"env_path", project_.frozen->environment},
                                    {"empty_folders", project_.frozen->empty_folders}});
        } else {
            add_environment_inputs(request_, plan_, recipe_, cluster_.profile());
        }
    }

    void pass_notes(const transport::Reply& reply) {
        for (const std::string& note : notes_on_cuda(plan_.spec, reply)) {
            if (noted_.insert(note).second) cluster_.events().note(note);
        }
        if (!reply.has("id")) return;
        for (const std::string_view notice : records(reply["notices"])) {
            if (!trim(notice).empty()) cluster_.events().note(printable_lines(notice));
        }
    }

    // Throws unless the reply names something that another call can mend.
    void mend(const transport::Reply& reply) {
        check_environment_found(reply, plan_.spec.environment.name);
        if (reply.has("missing_packs")) {
            if (!upload_)
                throw Error(Fault::failed, "that job's code is no longer on the cluster", "Submit the project afresh.");
            upload_->forget(backend::fields_of(reply["missing_packs"]));
        } else if (reply.has("no_zstd") && upload_) {
            upload_->avoid_zstd();
        } else if (reply.has("unbuilt")) {
            build_on_cluster(cluster_, reply, plan_, recipe_, project_.folder, std::exchange(rebuild_, false));
        } else if (reply.has("missing_dataset")) {
            supply_dataset(cluster_, plan_.spec.datasets, reply);
        } else if (!reply.has("cleaned_away") && !cluster_.profile().has_scheduler()) {
            throw Error(Fault::failed, "the job could not be started: " + last_lines(reply["notices"]));
        } else if (!reply.has("cleaned_away")) {
            throw backend::explain_rejection(reply["notices"], plan_.options,
                                             slurm::parse_partitions(reply["partitions"]));
        }
    }

    Submitted result(const transport::Reply& reply) {
        const auto halves = split(reply["id"], ';');
        const std::string id(halves.front());
        Completions completions = cached_completions(cluster_.profile(), jobs_topic);
        completions.push_back({id, plan_.name});
        if (!id.empty()) cache_completions(cluster_.profile(), jobs_topic, completions);
        const std::string log =
            backend::expected_log(plan_.output.pattern, id, std::nullopt, plan_.options.has("array") ? "" : id);
        return {id,
                std::string(halves.size() > 1 ? halves.back() : ""),
                token_,
                std::move(plan_),
                log,
                upload_ ? upload_->total() : backend::Amount{},
                upload_ ? upload_->sent() : backend::Amount{}};
    }

    backend::Cluster& cluster_;
    const project::Project& project_;
    const Purpose& purpose_;
    bool rebuild_;
    jobfile::JobSpec spec_;
    environment::Recipe recipe_;
    std::optional<backend::SnapshotUpload> upload_;
    std::string token_;
    plan::JobPlan plan_;
    transport::Request request_;
    std::set<std::string> noted_;
};

}  // namespace

Strings withheld_files(const plan::JobPlan& plan, const environment::Recipe& recipe) {
    // The job opens its logs before it unpacks, so a file of the project must not take the place of one.
    Strings paths;
    for (const std::string& path : log_paths(plan)) {
        if (path.starts_with(plan.work_folder + '/')) paths.push_back(path.substr(plan.work_folder.size() + 1));
    }
    // An image is stored once, not unpacked for each job.
    for (const auto& [path, hash] : recipe.files) {
        if (recipe.method == environment::Recipe::Method::copy) paths.push_back(path);
    }
    return paths;
}

plan::JobPlan plan_submit(const project::Project& project, const plan::Overrides& overrides,
                          const config::Profile& profile) {
    return plan_project(project, spec_to_submit(project, overrides), profile, "RUN");
}

Preview preview_submit(const project::Project& project, const plan::Overrides& overrides,
                       const config::Profile& profile, const backend::Events& events) {
    plan::JobPlan plan = plan_submit(project, overrides, profile);
    const backend::SnapshotUpload upload = prepare_upload(
        project, plan, environment::make_recipe(project.spec.environment, project.folder), profile, events);
    std::string script = plan::render_script(plan, profile);
    return {std::move(plan), std::move(script), upload.total(), upload.to_send()};
}

Submitted submit(backend::Cluster& cluster, const project::Project& project, const plan::Overrides& overrides,
                 const Purpose& purpose) {
    return Submission(cluster, project, overrides, purpose).run();
}

}  // namespace jsub::ops
