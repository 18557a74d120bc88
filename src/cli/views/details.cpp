#include "jsub/cli/views/details.hpp"

#include <fmt/format.h>

#include <span>

#include "jsub/cli/terminal/table.hpp"
#include "jsub/cli/views/jobs.hpp"
#include "jsub/cli/views/json_parts.hpp"
#include "jsub/jobfile/arguments.hpp"
#include "jsub/jobfile/variables.hpp"
#include "jsub/ops/submit/datasets.hpp"
#include "jsub/slurm/duration.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/shell.hpp"
#include "jsub/util/url.hpp"

namespace jsub::cli {
namespace {

constexpr size_t most_files_shown = 12;

Strings option_texts(const ops::JobDetails& details) {
    Strings texts;
    for (const slurm::Option& option : details.options)
        texts.push_back(option.name + (option.value ? '=' + *option.value : ""));
    return texts;
}

Strings variable_texts(const jobfile::JobSpec& spec) {
    Strings texts;
    for (const jobfile::Variable& variable : spec.variables) {
        if (jobfile::is_added_by_jsub(variable) || is_among(variable.name, spec.sweep.keys)) continue;
        texts.push_back(variable.name + (variable.value ? '=' + *variable.value : " (a secret)"));
    }
    return texts;
}

Strings environment_texts(const project::Project& project) {
    const jobfile::Environment& environment = project.spec.environment;
    Strings packages = environment.dependencies;
    append_all(packages, environment.pip);
    append_all(packages, environment.uv_options);
    Strings kind;
    if (environment.kind() == jobfile::EnvironmentKind::conda) kind = {"conda", environment.name};
    append_all(kind, {environment.tool, environment.pixi_environment, environment.file, environment.container,
                      environment.venv});
    std::erase(kind, "");

    Strings texts = {join(kind, " "), some_of(packages, 12), project.frozen.value().environment};
    if (!project.spec.modules.empty()) texts.push_back("modules " + join(project.spec.modules, ", "));
    std::erase(texts, "");
    return texts.empty() ? Strings{"that of your login"} : texts;
}

Strings dataset_texts(const project::Project& project) {
    const project::Frozen& frozen = project.frozen.value();
    Strings texts;
    for (size_t i = 0; i < frozen.dataset_paths.size(); ++i) {
        const jobfile::Dataset& dataset = project.spec.datasets.at(i);
        std::string text =
            dataset.name + ": " + (dataset.url.empty() ? frozen.dataset_paths[i] : shown_url(dataset.url));
        if (!dataset.commit.empty()) text += " at " + dataset.commit.substr(0, 12);
        if (frozen.uploads_then[i].number > 0) text += ", " + ops::describe_upload(frozen.uploads_then[i]);
        texts.push_back(text +
                        (frozen.uploads_now[i].number != frozen.uploads_then[i].number ? "; uploaded anew since" : ""));
    }
    return texts;
}

std::string describe_attempt(const job::Job& job, std::int64_t now) {
    const job::Task& task = job.summary();
    std::string text = job.id + "  " + (job.tasks.size() > 1 ? describe_counts(job) : describe_state(task, Stream(-1)));
    if (job.tasks.size() == 1 && task.started != 0) {
        text +=
            fmt::format(", {} from {}", slurm::format_duration(task.elapsed(now)), format_moment(task.started, now));
        if (task.ended && !task.nodes.empty()) text += " on " + task.nodes;
    }
    const int restarts = std::ranges::max_element(job.tasks, {}, &job::Task::restarts)->restarts;
    if (restarts > 0)
        text += fmt::format(", after {}{}", job.tasks.size() > 1 ? "up to " : "", count_of(restarts, "restart"));
    return text + (job.continues() ? ", in the same work folder" : "");
}

// The largest files. Those that the cells of a sweep each have count as one.
Strings made_texts(const ops::JobDetails& details) {
    const job::Job& job = details.job;
    const bool has_cells = is_folded(job, false) && !job.shares_workdir;
    std::map<std::string, backend::Amount> amounts;
    std::uint64_t total = 0;
    for (const auto& [path, file] : details.made) {
        backend::Amount& amount = amounts[has_cells ? '*' + path.substr(path.find('/')) : path];
        amount = {amount.files + 1, amount.bytes + file.size};
        total += file.size;
    }
    std::vector<std::pair<std::string, backend::Amount>> largest(amounts.begin(), amounts.end());
    std::ranges::stable_sort(largest, std::greater(), [](const auto& entry) { return entry.second.bytes; });

    Strings texts = {details.made.empty() ? "nothing in its work folder"
                                          : count_of(details.made.size(), "file") + ", " + format_size(total)};
    if (job.tasks.size() == 1 && job.tasks.front().is_dropped) texts = {"its work folder has been removed"};
    for (const auto& [path, amount] : std::span(largest).first(std::min(largest.size(), most_files_shown)))
        texts.push_back(fmt::format("{:>10}  {}{}", format_size(amount.bytes), path,
                                    has_cells ? " (" + count_of(amount.files, "cell") + ')' : ""));
    if (largest.size() > most_files_shown)
        texts.push_back(fmt::format("{:>10}  and {} more", "", largest.size() - most_files_shown));
    if (!details.unreadable.empty()) texts.push_back("Not all can be read: " + last_lines(details.unreadable));
    return texts;
}

std::string describe_commit(const snapshot::Origin& origin) {
    return origin.commit.empty() ? "" : origin.commit.substr(0, 12) + (origin.dirty ? ", with uncommitted edits" : "");
}

Json one_job_json(const ops::JobDetails& details, const std::string& cluster) {
    const auto state_json = [&](const job::Job& job) {
        return is_folded(job, false) ? folded_json(job, cluster) : task_json(job, job.tasks.front(), job.id, cluster);
    };
    const jobfile::JobSpec& spec = details.project.spec;
    const project::Frozen& frozen = details.project.frozen.value();
    Json object = state_json(details.job);
    object.update({{"command", join(jobfile::show_entrypoint(spec), "\n")},
                   {"setup", spec.setup},
                   {"options", option_texts(details)},
                   {"variables", variable_texts(spec)},
                   {"environment", environment_texts(details.project)},
                   {"earlier", text_or_null(details.job.description.earlier_id)}});
    for (const char* key : {"datasets", "attempts", "files"}) object[key] = Json::array();
    for (size_t i = 0; i < frozen.dataset_paths.size(); ++i) {
        object["datasets"].push_back(
            {{"name", spec.datasets.at(i).name},
             {"path", frozen.dataset_paths[i]},
             {"uploaded", moment_json(frozen.uploads_then[i].time)},
             {"uploaded_since", frozen.uploads_now[i].number != frozen.uploads_then[i].number}});
    }
    for (const job::Job& attempt : details.attempts) object["attempts"].push_back(state_json(attempt));
    for (const auto& [path, file] : details.made) object["files"].push_back({{"path", path}, {"size", file.size}});
    return object;
}

}  // namespace

std::string format_details(const ops::JobDetails& details, const Stream& stream) {
    const job::Job& job = details.job;
    const jobfile::JobSpec& spec = details.project.spec;
    const bool is_array = is_folded(job, false);
    std::string text = fmt::format("Job {} ({}): {}\n", stream.styled(Style::bold, job.id), printable(job.name),
                                   is_array ? describe_counts(job) : describe_state(job.summary(), stream));
    const auto add = [&](std::string_view title, const Strings& items) {
        for (const std::string& item : items) {
            const std::string lines = printable_lines(item);
            for (const std::string_view line : records(lines))
                text += fmt::format("{}{}\n",
                                    stream.styled(Style::dim, fmt::format("{:<13}", std::exchange(title, ""))), line);
        }
    };
    add("Note", {job.description.note});
    add("Setup", spec.setup);
    add("Command", jobfile::show_entrypoint(spec));
    if (spec.sweep_as.value_or(jobfile::SweepStyle::env) != jobfile::SweepStyle::env)
        add("", {spec.sweep_as == jobfile::SweepStyle::flags ? "with each value as --KEY VALUE"
                                                             : "with each value as KEY=VALUE"});
    add("Values", is_array ? jobfile::describe_axes(spec.sweep)
                           : Strings{jobfile::describe_cell(job.keys, job.summary().values)});
    add("Variables", variable_texts(spec));
    add("Options", {join(option_texts(details), " ")});
    add("After", {join(spec.after, " "), join(spec.after_any, " "), join(spec.needs, " ")});
    add("Project", {job.project});
    add("Commit", {describe_commit(job.origin)});
    add(job.continues() ? "Continues" : "Rerun of", {job.description.earlier_id});
    add("Environment", environment_texts(details.project));
    add("Datasets", dataset_texts(details.project));
    add("Submitted", {format_moment(job.submitted, details.now)});
    Strings attempts;
    for (const job::Job& attempt : details.attempts) attempts.push_back(describe_attempt(attempt, details.now));
    add("Attempts", attempts);
    add("Log", {is_array ? "" : job.summary().log});
    add("Work folder", {is_array ? job.workdir : job.workdir_of(job.summary())});
    add("Made", made_texts(details));
    return text;
}

std::string details_json(const std::vector<ops::JobDetails>& all, const std::string& cluster) {
    Json list = Json::array();
    for (const ops::JobDetails& details : all) list.push_back(one_job_json(details, cluster));
    return format_json(all.size() == 1 ? list.front() : list);
}

}  // namespace jsub::cli
