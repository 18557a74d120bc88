#include "jsub/workflow/submit.hpp"

#include <fmt/format.h>

#include <set>

#include "jsub/script/render.hpp"
#include "jsub/slurm/log_pattern.hpp"
#include "jsub/util/display.hpp"
#include "jsub/workflow/environments.hpp"
#include "jsub/workflow/pending.hpp"
#include "jsub/workflow/rejection.hpp"
#include "jsub/workflow/shipment.hpp"
#include "jsub/workflow/status.hpp"

namespace jsub::workflow {
namespace {

// A call may be needed for each of: packs that the cluster has lost, the environment, an unsteady file, a lost link.
constexpr int most_calls = 6;

script::JobPlan plan_project(const Project& project, const script::Overrides& overrides, const config::Profile& profile,
                             const std::string& token) {
    const std::string name = project.folder.filename();
    return script::plan_job(project.spec, overrides, profile, name.empty() ? "job" : name, token);
}

void pass_notes(const Project& project, const script::JobPlan& plan, const Shipment& shipment, const Events& events) {
    for (const Strings& notes : {project.notes, plan.notes, notes_on_files(plan.spec, shipment.scan())}) {
        for (const std::string& note : notes) events.note(note);
    }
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

// The job opens its logs before it unpacks, so a file of the project must not take the place of one.
Strings logs_in_work_folder(const script::JobPlan& plan) {
    Strings paths;
    for (const std::string& path : log_paths(plan)) {
        if (path.starts_with(plan.work_folder + '/')) paths.push_back(path.substr(plan.work_folder.size() + 1));
    }
    return paths;
}

RunRecord record_of(const Project& project, const script::JobPlan& plan) {
    return {plan.name,
            project.folder,
            unix_time(),
            plan.output.pattern,
            plan.error ? plan.error->pattern : "",
            plan.options.value("array").value_or("")};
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
    Strings dataset_names;
    Strings dataset_paths;
    for (const jobfile::Dataset& dataset : plan.spec.datasets) {
        dataset_names.push_back(dataset.name);
        dataset_paths.push_back(script::dataset_path(dataset, profile));
    }
    remote::Request request{{"store", "slurm", "settle", "conda", "datasets", "submit"},
                            {{"token", token},
                             {"project", project_key(project.folder)},
                             {"record", format_record(record_of(project, plan))},
                             {"script", script::render_script(plan, profile)},
                             {"helpers", script::runtime_helpers()},
                             {"secrets", read_secrets(plan.spec)},
                             {"unset", unset},
                             {"folders", folders},
                             {"dataset_names", dataset_names},
                             {"dataset_paths", dataset_paths}}};
    add_environment_inputs(request, plan.spec.environment, profile);
    return request;
}

Error missing_dataset(Strings fields) {
    const fs::path path = fields.front();
    fields.erase(fields.begin());
    const Strings near = near_words(path.filename().string(), fields);
    const std::string hint = !near.empty() ? fmt::format("Did you mean {}?", join(near, " or "))
                             : fields.empty()
                                 ? "That folder is empty or missing. Change it with `jsub config set dataset_dir DIR`."
                                 : fmt::format("There are {}.", some_of(fields, 20));
    return {
        Fault::failed,
        printable(fmt::format("there is no dataset '{}' in {}", path.filename().string(), path.parent_path().string())),
        printable(hint)};
}

// Makes the call that may queue the job. Returns nothing if the call broke off and queued none.
std::optional<remote::Reply> call_once(Cluster& cluster, const remote::Request& request, const std::string& token,
                                       const Project& project) {
    PendingSubmit pending(cluster, token, project.folder);
    try {
        remote::Reply reply = cluster.call(request);
        pending.settle();
        return reply;
    } catch (const remote::LostCall&) {
        cluster.events().note("The connection broke; finding out whether the job was queued.");
    } catch (const Error& error) {
        if (error.fault() == Fault::interrupted)
            throw Error(Fault::interrupted, "interrupted", "`jsub ps` tells whether the job was queued.");
        pending.settle();
        throw;
    }
    try {
        const auto id = look_up_submit(cluster, token, project.folder);
        pending.settle();
        return id ? std::optional(remote::Reply{{{"id", *id}}}) : std::nullopt;
    } catch (const Error& error) {
        throw Error(error.fault(), fmt::format("{}; the job may or may not be queued", error.what()),
                    "Before you submit again, run `jsub ps`, which finds out.");
    }
}

// Throws unless the reply names something that another call can mend.
void mend(Cluster& cluster, const remote::Reply& reply, const script::JobPlan& plan, Shipment& shipment) {
    if (reply.has("missing_packs")) {
        shipment.forget(fields_of(reply["missing_packs"]));
    } else if (reply.has("unbuilt")) {
        build_environment(cluster, plan.spec.environment);
    } else if (reply.has("missing_environment")) {
        throw missing_environment(plan.spec.environment, fields_of(reply["missing_environment"]));
    } else if (reply.has("missing_dataset")) {
        throw missing_dataset(fields_of(reply["missing_dataset"]));
    } else {
        throw explain_rejection(reply["notices"], plan.options, slurm::parse_partitions(reply["partitions"]));
    }
}

}  // namespace

Preview preview_submit(const Project& project, const script::Overrides& overrides, const config::Profile& profile,
                       const Events& events) {
    script::JobPlan plan = plan_project(project, overrides, profile, "RUN");
    const Shipment shipment(project.folder, profile, logs_in_work_folder(plan));
    pass_notes(project, plan, shipment, events);
    std::string script = script::render_script(plan, profile);
    return {std::move(plan), std::move(script), shipment.total(), shipment.to_send()};
}

Submitted submit(Cluster& cluster, const Project& project, const script::Overrides& overrides) {
    const config::Profile& profile = cluster.profile();
    std::string token = new_token();
    script::JobPlan plan = plan_project(project, overrides, profile, token);
    remote::Request request = submit_request(project, plan, profile, token);

    report_pending_submits(cluster);
    cluster.warm_up();
    Shipment shipment(project.folder, profile, logs_in_work_folder(plan));
    pass_notes(project, plan, shipment, cluster.events());

    for (int call = 1; call <= most_calls; ++call) {
        shipment.load(request, cluster.events());
        std::optional<remote::Reply> reply;
        try {
            reply = call_once(cluster, request, token, project);
        } catch (const snapshot::UnsteadyFile&) {
            if (call >= most_calls / 2) throw;
            continue;
        }
        if (!reply) {
            // The lookup has closed that run for good.
            token = new_token();
            plan = plan_project(project, overrides, profile, token);
            request = submit_request(project, plan, profile, token);
            continue;
        }
        shipment.mark_delivered();
        if (!reply->has("id")) {
            mend(cluster, *reply, plan, shipment);
            continue;
        }
        for (const std::string_view notice : records((*reply)["notices"])) {
            if (!trim(notice).empty()) cluster.events().note(printable_lines(notice));
        }
        const std::string id(split((*reply)["id"], ';').front());
        const std::string log =
            expected_log(plan.output.pattern, id, std::nullopt, plan.options.has("array") ? "" : id);
        return {id, std::move(plan), log, shipment.total(), shipment.sent()};
    }
    throw Error(Fault::unreachable, "the submit broke off again and again, and no job was queued",
                "Check your network, and submit again.");
}

}  // namespace jsub::workflow
