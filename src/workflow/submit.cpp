#include "jsub/workflow/submit.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "jsub/script/arrays.hpp"
#include "jsub/script/direct.hpp"
#include "jsub/script/render.hpp"
#include "jsub/slurm/duration.hpp"
#include "jsub/slurm/log_pattern.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/embedded.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/util/shell.hpp"
#include "jsub/workflow/called_scripts.hpp"
#include "jsub/workflow/datasets.hpp"
#include "jsub/workflow/dependencies.hpp"
#include "jsub/workflow/environments.hpp"
#include "jsub/workflow/hints.hpp"
#include "jsub/workflow/limits.hpp"
#include "jsub/workflow/pending.hpp"
#include "jsub/workflow/provision.hpp"
#include "jsub/workflow/recall.hpp"
#include "jsub/workflow/rejection.hpp"
#include "jsub/workflow/shipment.hpp"
#include "jsub/workflow/status.hpp"
#include "jsub/workflow/status_reply.hpp"
#include "jsub/workflow/sweep_readers.hpp"

namespace jsub::workflow {
namespace {

// A call may be needed for each of: new limits, lost packs, the environment, an unsteady file, a lost link.
constexpr size_t most_calls = 7;

script::JobPlan plan_project(const Project& project, const jobfile::JobSpec& spec, const config::Profile& profile,
                             const std::string& token) {
    const std::string name = project.folder.filename();
    return script::plan_job(spec, profile, name.empty() ? "job" : name, token);
}

jobfile::JobSpec spec_to_submit(const Project& project, const script::Overrides& overrides) {
    jobfile::JobSpec spec = script::apply_overrides(project.spec, overrides);
    if (!project.frozen) spec.own_launcher = find_launcher_in_scripts(project.folder, spec);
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

Strings log_paths(const script::JobPlan& plan) {
    Strings paths = {slurm::expand_pattern(plan.output.pattern, {})};
    if (plan.error) paths.push_back(slurm::expand_pattern(plan.error->pattern, {}));
    return paths;
}

RunRecord record_of(const Project& project, const script::JobPlan& plan, const snapshot::Origin& origin,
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

void check_copies(const script::JobPlan& plan, const Amount& project, const config::Profile& profile) {
    const size_t copies = script::count_work_folders(plan);
    if (copies == 1 || copies * project.files <= profile.file_limit()) return;
    throw Error(Fault::failed,
                fmt::format("{} work folders of {} would pass the limit of {} files", copies,
                            count_of(project.files, "file"), profile.file_limit()),
                "Leave files out in .jsubignore, or set `workdir: shared` under `job:`.");
}

Shipment ship_project(const Project& project, const script::JobPlan& plan, const Recipe& recipe,
                      const config::Profile& profile, const Events& events) {
    Shipment shipment(project.folder, profile, withheld_files(plan, recipe));
    check_copies(plan, shipment.total(), profile);
    check_sweep_is_read(plan.spec, shipment.scan());
    if (plan.spec.entrypoint != project.spec.entrypoint) check_script_takes_arguments(project.folder, project.spec);
    for (const Strings& notes : {project.notes, plan.notes, notes_on_files(plan.spec, shipment.scan())}) {
        for (const std::string& note : notes) events.note(note);
    }
    return shipment;
}

remote::Request submit_request(const Project& project, const script::JobPlan& plan, const config::Profile& profile,
                               const std::string& token) {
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
         plan.spec.chosen_cells.empty() ? plan.spec.chosen_cells : script::list_allocations(plan.spec))
        chosen.push_back(std::to_string(index));
    Strings dataset_names;
    for (const jobfile::Dataset& dataset : plan.spec.datasets) dataset_names.push_back(dataset.name);
    return {{"store", "enclosing_job", "scheduler/queue", "scheduler/limits", "settle", "launch_sweep", "runtime",
             "conda", "use_environment", "datasets", "submit"},
            {{"token", token},
             {"project", project_key(project.folder)},
             {"cells", jobfile::format_cells(plan.spec.sweep)},
             {"allocations", std::to_string(plan.allocations)},
             {"chosen", chosen},
             {"origin", project.lineage.first_token},
             {"earlier", project.lineage.earlier_token},
             {"throttle", plan.spec.max_parallel == 0 ? "" : std::to_string(plan.spec.max_parallel / plan.spec.pack)},
             {"dependency", plan.options.value("dependency").value_or("")},
             {"held", flag(plan.options.has("hold"))},
             {"script", script::render_script(plan, profile)},
             {"helpers", script::runtime_helpers(plan, profile)},
             {"secrets", read_secrets(plan.spec)},
             {"unset", unset},
             {"folders", folders},
             {"dataset_names", dataset_names}}};
}

// One submit, through as many calls as it takes.
class Submission {
public:
    Submission(Cluster& cluster, const Project& project, const script::Overrides& overrides, const Purpose& purpose)
        : cluster_(cluster),
          project_(project),
          purpose_(purpose),
          rebuild_(overrides.rebuild),
          spec_(spec_to_submit(project, overrides)) {
        if (!project.frozen) recipe_ = make_recipe(spec_.environment, project.folder);
        if (project.frozen && overrides.after.empty() && overrides.after_any.empty())
            check_same_predecessors(cluster, spec_, project.frozen->predecessors);
        open_run();
    }

    Submitted run() {
        report_pending_submits(cluster_);
        LimitCheck limits(cluster_, plan_.options);
        const std::optional<Frozen>& frozen = project_.frozen;
        const Strings dataset_paths = frozen ? frozen->dataset_paths : locate_datasets(cluster_, spec_.datasets);
        cluster_.warm_up();
        const snapshot::Origin origin = frozen ? frozen->origin : pack_up();
        if (frozen && !purpose_.kind.empty())
            cluster_.events().note("Sending no files, since a home folder is no project.");
        if (auto twin = find_twin()) return std::move(*twin);

        for (size_t call = 1; call <= most_calls + dataset_paths.size(); ++call) {
            request_.inputs["record"] = format_record(record_of(project_, plan_, origin, purpose_));
            request_.inputs["limits"] = limits.to_confirm();
            request_.inputs["dataset_paths"] = dataset_paths;
            request_.inputs["rebuild"] = flag(rebuild_);
            std::optional<remote::Reply> reply;
            try {
                if (shipment_) shipment_->load(request_, cluster_.events());
                reply = call_to_queue(cluster_, request_, token_, project_.folder, [this] { return fingerprint(); });
            } catch (const snapshot::UnsteadyFile&) {
                if (call >= most_calls / 2) throw;
                continue;
            }
            if (reply) {
                if (shipment_ && !reply->has("no_zstd")) shipment_->mark_delivered();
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
    snapshot::Origin pack_up() {
        const fs::path hint = cache_folder_of(cluster_.profile()) / "dirty" / project_key(project_.folder);
        const std::string suspect = read_file(hint).value_or("");
        snapshot::OriginQuery query(project_.folder, suspect);
        shipment_ = ship_project(project_, plan_, recipe_, cluster_.profile(), cluster_.events());
        if (!purpose_.kind.empty()) {
            cluster_.events().note(
                printable(fmt::format("Sending {} from {}.", describe_sending(shipment_->unsent(), shipment_->total()),
                                      project_.folder.string())));
        }
        snapshot::Origin origin = query.answer();
        if (origin.dirty_file != suspect) save_to_cache(hint, origin.dirty_file);
        return origin;
    }

    [[nodiscard]] std::string fingerprint() const {
        const config::Profile& profile = cluster_.profile();
        const std::string files =
            shipment_ ? shipment_->digest() : join(project_.frozen.value_or(Frozen{}).snapshot, "\n");
        return sha256(
            join({project_.folder.string(), purpose_.kind, format_source(spec_), files, recipe_.key,
                  join(read_secrets(spec_), "\n"), join(profile.setup, "\n"), fmt::format("{}", profile.defaults)},
                 "\x1f"));
    }

    // People submit again after Ctrl-C or a lost link, and want one job.
    std::optional<Submitted> find_twin() {
        const auto earlier = purpose_.kind.empty() ? take_recovered_job(cluster_, project_.folder) : std::nullopt;
        if (!earlier || rebuild_ || earlier->fingerprint != fingerprint()) return std::nullopt;
        const std::vector<Job> jobs = find_runs(cluster_, {earlier->token}).jobs;
        if (jobs.empty() || jobs.front().summary().state == "CANCELLED") return std::nullopt;
        cluster_.events().note(
            fmt::format("Job {}, from a submit that broke off, has the same files and options, so no second job was "
                        "queued. Submit again if you want one.",
                        jobs.front().id));
        token_ = earlier->token;
        plan_ = plan_project(project_, spec_, cluster_.profile(), token_);
        Submitted twin = result({{{"id", earlier->id}}});
        twin.was_queued_before = true;
        return twin;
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
            request_.inputs.insert({{"plan", script::render_keeper_plan(plan_)},
                                    {"gpus", std::to_string(script::count_gpus(plan_.options))},
                                    {"keeper", script::keeper_script()},
                                    {"stand_in", std::string(embedded("job/stand_in.sh"))}});
        }
        request_.inputs["stage_only"] = flag(purpose_.stage_only);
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

    void pass_notes(const remote::Reply& reply) {
        for (const std::string& note : notes_on_cuda(plan_.spec, reply)) {
            if (noted_.insert(note).second) cluster_.events().note(note);
        }
        if (!reply.has("id")) return;
        for (const std::string_view notice : records(reply["notices"])) {
            if (!trim(notice).empty()) cluster_.events().note(printable_lines(notice));
        }
    }

    // Throws unless the reply names something that another call can mend.
    void mend(const remote::Reply& reply) {
        check_environment_found(reply, plan_.spec.environment.name);
        if (reply.has("missing_packs")) {
            if (!shipment_)
                throw Error(Fault::failed, "that job's code is no longer on the cluster", "Submit the project afresh.");
            shipment_->forget(fields_of(reply["missing_packs"]));
        } else if (reply.has("no_zstd") && shipment_) {
            shipment_->avoid_zstd();
        } else if (reply.has("unbuilt")) {
            build_on_cluster(cluster_, reply, plan_, recipe_, project_.folder, std::exchange(rebuild_, false));
        } else if (reply.has("missing_dataset")) {
            supply_dataset(cluster_, plan_.spec.datasets, reply);
        } else if (!reply.has("cleaned_away") && !cluster_.profile().has_scheduler()) {
            throw Error(Fault::failed, "the job could not be started: " + last_lines(reply["notices"]));
        } else if (!reply.has("cleaned_away")) {
            throw explain_rejection(reply["notices"], plan_.options, slurm::parse_partitions(reply["partitions"]));
        }
    }

    Submitted result(const remote::Reply& reply) {
        const auto halves = split(reply["id"], ';');
        const std::string id(halves.front());
        Hints hints = recall_hints(cluster_.profile(), jobs_topic);
        hints.push_back({id, plan_.name});
        if (!id.empty()) remember_hints(cluster_.profile(), jobs_topic, hints);
        const std::string log =
            expected_log(plan_.output.pattern, id, std::nullopt, plan_.options.has("array") ? "" : id);
        return {id,
                std::string(halves.size() > 1 ? halves.back() : ""),
                token_,
                std::move(plan_),
                log,
                shipment_ ? shipment_->total() : Amount{},
                shipment_ ? shipment_->sent() : Amount{}};
    }

    Cluster& cluster_;
    const Project& project_;
    const Purpose& purpose_;
    bool rebuild_;
    jobfile::JobSpec spec_;
    Recipe recipe_;
    std::optional<Shipment> shipment_;
    std::string token_;
    script::JobPlan plan_;
    remote::Request request_;
    std::set<std::string> noted_;
};

}  // namespace

Strings withheld_files(const script::JobPlan& plan, const Recipe& recipe) {
    // The job opens its logs before it unpacks, so a file of the project must not take the place of one.
    Strings paths;
    for (const std::string& path : log_paths(plan)) {
        if (path.starts_with(plan.work_folder + '/')) paths.push_back(path.substr(plan.work_folder.size() + 1));
    }
    // An image is stored once, not unpacked for each job.
    for (const auto& [path, hash] : recipe.files) {
        if (recipe.method == Recipe::Method::copy) paths.push_back(path);
    }
    return paths;
}

script::JobPlan plan_submit(const Project& project, const script::Overrides& overrides,
                            const config::Profile& profile) {
    return plan_project(project, spec_to_submit(project, overrides), profile, "RUN");
}

Preview preview_submit(const Project& project, const script::Overrides& overrides, const config::Profile& profile,
                       const Events& events) {
    script::JobPlan plan = plan_submit(project, overrides, profile);
    const Shipment shipment =
        ship_project(project, plan, make_recipe(project.spec.environment, project.folder), profile, events);
    std::string script = script::render_script(plan, profile);
    return {std::move(plan), std::move(script), shipment.total(), shipment.to_send()};
}

Submitted submit(Cluster& cluster, const Project& project, const script::Overrides& overrides, const Purpose& purpose) {
    return Submission(cluster, project, overrides, purpose).run();
}

}  // namespace jsub::workflow
