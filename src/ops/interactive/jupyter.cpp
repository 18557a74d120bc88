#include "jsub/ops/interactive/jupyter.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "jsub/config/store.hpp"
#include "jsub/jobfile/requirements.hpp"
#include "jsub/ops/interactive/session.hpp"
#include "jsub/ops/jobs/status.hpp"
#include "jsub/util/embedded.hpp"

namespace jsub::ops {
namespace {

#ifdef __APPLE__
const std::string url_opener = "open";
#else
const std::string url_opener = "xdg-open";
#endif

bool lacks_jupyter(const jobfile::Environment& environment) {
    const auto brings_it = [](const std::string& package) {
        return is_among(jobfile::package_name(package), Strings{"jupyterlab", "jupyter", "notebook"});
    };
    return environment.has_packages() && environment.explicit_packages.empty() &&
           std::ranges::none_of(environment.dependencies, brings_it) &&
           std::ranges::none_of(environment.pip, brings_it);
}

}  // namespace

std::optional<backend::LiveTask> find_jupyter(backend::Cluster& cluster, const fs::path& folder) {
    const backend::Status status = list_jobs(cluster, false);
    status.throw_if_unanswered();
    for (const job::Job& job : status.jobs) {
        const job::Task& task = job.summary();
        if (job.purpose == job::Purpose::jupyter && job.project == folder && !task.ended && !task.ending)
            return live_task_of(job);
    }
    return std::nullopt;
}

Submitted submit_jupyter(backend::Cluster& cluster, project::Project project, const plan::Overrides& overrides) {
    jobfile::JobSpec& spec = project.spec;
    spec.entrypoint = {std::string(trim(embedded("job/jupyter.sh")))};
    spec.launcher = jobfile::Launcher::none;
    spec.options.push_back({"job-name", "jupyter"});
    if (lacks_jupyter(spec.environment)) {
        // The name goes on standing for the project's own build.
        spec.environment.name.clear();
        spec.environment.dependencies.emplace_back("jupyterlab");
        project.notes.emplace_back("This job's environment also gets jupyterlab.");
    }
    return submit(cluster, project, overrides, {.purpose = job::Purpose::jupyter});
}

void open_in_browser(const std::string& url) {
    const fs::path page = config::cache_folder() / "open.html";
    replace_file(page, fmt::format("<!doctype html><meta http-equiv=\"refresh\" content=\"0;url={}\">\n", url));
    const Command command{{environment_variable("BROWSER").value_or(url_opener), page}, {}, true};
    try {
        start_and_forget(command);
    } catch (const Error& error) {
        spdlog::debug("{}", error.what());
    }
}

}  // namespace jsub::ops
