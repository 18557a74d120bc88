#include "jsub/ops/submit/preparation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "jsub/backend/cache.hpp"
#include "jsub/backend/cluster.hpp"
#include "jsub/jobfile/stored.hpp"
#include "jsub/plan/arrays.hpp"
#include "jsub/plan/render.hpp"
#include "jsub/project/called_scripts.hpp"
#include "jsub/project/function_call.hpp"
#include "jsub/project/sweep_readers.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/hash.hpp"

namespace jsub::ops {
namespace {

// From here on, a sweep's copies of the project are worth a word.
constexpr backend::Amount many_copies{.files = 20'000, .bytes = std::uint64_t{1} << 30};

void check_copies(const plan::JobPlan& plan, const backend::Amount& project, const config::Profile& profile,
                  const backend::Events& events) {
    const size_t copies = plan::count_work_folders(plan);
    const backend::Amount all{.files = copies * project.files, .bytes = copies * project.bytes};
    if (copies == 1 || backend::capabilities_of(profile).rents_machines) return;
    if (all.files > profile.file_limit()) {
        throw Error(Fault::failed,
                    fmt::format("{} work folders of {} would pass the limit of {} files", copies,
                                count_of(project.files, "file"), profile.file_limit()),
                    "Leave files out in .jsubignore, or set `workdir: shared` under `job:`.");
    }
    if (all.files < many_copies.files && all.bytes < many_copies.bytes) return;
    events.note(
        fmt::format("The {} work folders will take {} and {} on the cluster's disk. With `workdir: shared` under "
                    "`job:`, they would share one.",
                    copies, count_of(all.files, "file"), format_size(all.bytes)));
}

// Returns what the user should know.
Strings check_against_files(const JobToSend& job, const backend::SnapshotUpload& upload, const config::Profile& profile,
                            const backend::Events& events) {
    const jobfile::JobSpec& spec = job.plan.spec;
    check_copies(job.plan, upload.total(), profile, events);
    project::check_sweep_is_read(spec, upload.scan());
    project::check_script_is_sent(job.project, upload.scan());
    if (spec.entrypoint != job.project.spec.entrypoint)
        project::check_script_takes_arguments(job.project.folder, job.project.spec);
    Strings notes = job.project.notes;
    append_all(notes, job.plan.notes);
    append_all(notes, project::notes_on_files(spec, upload.scan()));
    return notes;
}

}  // namespace

jobfile::JobSpec spec_to_submit(const project::Project& project, const plan::Overrides& overrides) {
    jobfile::JobSpec spec = plan::apply_overrides(project.spec, overrides);
    if (!project.frozen) spec.own_launcher = project::find_launcher_in_scripts(project.folder, spec);
    return spec;
}

plan::JobPlan plan_project(const project::Project& project, const jobfile::JobSpec& spec,
                           const config::Profile& profile, const std::string& token) {
    const std::string name = project.folder.filename();
    const std::string& continued = project.lineage.work_token;
    plan::JobPlan plan = plan::plan_job(spec, profile, backend::capabilities_of(profile), name.empty() ? "job" : name,
                                        continued.empty() ? token : continued);
    plan.continued_run = continued;
    return plan;
}

ScannedProject scan_for_jobs(const std::vector<JobToSend>& jobs, const config::Profile& profile,
                             const backend::Events& events) {
    const fs::path& folder = jobs.front().project.folder;
    const fs::path last_dirty_file = backend::cache_folder_of(profile) / "dirty" / project::project_key(folder);
    const std::string suspect = read_file(last_dirty_file).value_or("");
    snapshot::OriginQuery query(folder, suspect);
    Strings withheld;
    for (const JobToSend& job : jobs) append_all(withheld, withheld_files(job.plan, job.recipe));
    auto upload = std::make_shared<backend::SnapshotUpload>(folder, profile, withheld);
    std::set<std::string> noted;
    for (const JobToSend& job : jobs) {
        for (const std::string& note : check_against_files(job, *upload, profile, events)) {
            if (noted.insert(note).second) events.note(note);
        }
    }
    snapshot::Origin origin = query.answer();
    if (origin.dirty_file != suspect) backend::save_to_cache(last_dirty_file, origin.dirty_file);
    return {std::move(upload), std::move(origin)};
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

std::string fingerprint_of(const project::Project& project, const jobfile::JobSpec& spec,
                           const environment::Recipe& recipe, const backend::SnapshotUpload* upload,
                           const config::Profile& profile) {
    const std::string files =
        upload != nullptr ? upload->digest() : join(project.frozen.value_or(project::Frozen{}).snapshot, "\n");
    return sha256(join({project.folder.string(), jobfile::format_source(spec), files,
                        recipe.key + project.lineage.first_token + project.lineage.work_token,
                        join(read_secrets(spec), "\n"), join(profile.setup, "\n"), fmt::format("{}", profile.defaults)},
                       "\x1f"));
}

Strings withheld_files(const plan::JobPlan& plan, const environment::Recipe& recipe) {
    // The job opens its logs before it unpacks, so a file of the project must not take the place of one.
    Strings paths;
    for (const std::string& path : plan::log_paths(plan)) {
        if (path.starts_with(plan.work_folder + '/')) paths.push_back(path.substr(plan.work_folder.size() + 1));
    }
    // An image is stored once, not unpacked for each job.
    for (const auto& [path, hash] : recipe.files) {
        if (recipe.is_copy()) paths.push_back(path);
    }
    return paths;
}

plan::JobPlan plan_submit(const project::Project& project, const plan::Overrides& overrides,
                          const config::Profile& profile) {
    return plan_project(project, spec_to_submit(project, overrides), profile, "RUN");
}

Preview preview_submit(const std::vector<JobRequest>& requests, const config::Profile& profile,
                       const backend::Events& events) {
    Preview preview;
    std::vector<environment::Recipe> recipes;
    for (const auto& [project, overrides] : requests) {
        recipes.push_back(environment::make_recipe(project.spec.environment, project.folder));
        preview.jobs.push_back({plan_submit(project, overrides, profile), "",
                                recipes.back().image() != nullptr ? "" : recipes.back().description()});
    }
    std::vector<JobToSend> jobs;
    for (size_t i = 0; i < requests.size(); ++i)
        jobs.push_back({requests[i].project, preview.jobs[i].plan, recipes[i]});
    const ScannedProject scanned = scan_for_jobs(jobs, profile, events);
    for (PreviewedJob& job : preview.jobs) {
        job.plan.origin = scanned.origin;
        job.script = plan::render_script(job.plan, profile);
        if (backend::capabilities_of(profile).rents_machines)
            job.rental = backend::Cluster(profile, events).runner().preview(job.plan);
    }
    preview.project = scanned.upload->total();
    preview.to_send = scanned.upload->to_send();
    return preview;
}

}  // namespace jsub::ops
