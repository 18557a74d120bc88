#pragma once

#include <CLI/App.hpp>
#include <CLI/CLI.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "jsub/backend/cluster.hpp"
#include "jsub/cli/app.hpp"
#include "jsub/cli/terminal/terminal.hpp"
#include "jsub/job/reference.hpp"
#include "jsub/util/deadline.hpp"
#include "jsub/util/text.hpp"

namespace jsub::cli {

struct JobsOnCluster {
    std::string cluster;
    job::Ids ids;
};

/// The same, with the cluster opened.
struct OpenJobs {
    backend::Cluster cluster;
    job::Ids ids;
};

/// What every command gets.
struct Context {
    Terminal terminal;
    std::string cluster_name;
    /// If `-C` names more than one. `cluster_name` is then as it was typed.
    Strings several_clusters;
    bool json = false;
    bool verbose = false;
    /// Whether logs go to stderr, since stdout is for something else.
    bool logs_to_stderr = false;
    /// What came after `--`, for a command that passes it on.
    Strings passed_on;
    /// If the command is to give up at some time.
    std::optional<Deadline> deadline;
    /// The chosen command, once the line is parsed. Returns the exit status.
    std::function<int()> action;

    /// Throws a usage Error if `-C` names several clusters, and the command takes one.
    void read_cluster_option(const std::string& command);

    /// The cluster that `-C` names, or the default one.
    backend::Cluster open_cluster() { return open_cluster(cluster_name); }
    backend::Cluster open_cluster(const std::string& name);

    /// The cluster on which a bare id is looked for: that of `-C`, or else the default one.
    [[nodiscard]] std::string usual_cluster() const;

    /// Sorts jobs by their cluster: the one in `lab:812`, or else that of `-C`, or else the default one.
    /// With no jobs, it gives the cluster that has this folder's latest.
    std::vector<JobsOnCluster> locate_jobs(const Strings& references);

    /// For a command that works on one cluster.
    OpenJobs open_jobs(const Strings& references);

    /// The cluster, and a path on it as `Files` takes it. If a job is given, the path starts from its work folder.
    std::pair<backend::Cluster, std::string> open_path(const std::string& job, const std::string& path);
    /// Looks the jobs of all the groups up side by side.
    std::vector<std::pair<backend::Cluster, backend::Status>> find_on_each(const std::vector<JobsOnCluster>& groups);

    /// Makes the commands in later notes and errors name that cluster, where they need to.
    void speak_of(const std::string& name);
};

struct Help {
    std::string name;
    std::string group;
    std::string summary;
    Strings examples;
    bool has_json = true;
};

/// Adds a command with the flags that all share.
CLI::App& add_bare_command(CLI::App& parent, Context& context, const Help& help);

/// As `add_bare_command`, and returns it with the options that `run` will get, for the caller to bind.
template <typename Options>
std::pair<CLI::App&, Options&> add_command(CLI::App& parent, Context& context, const Help& help,
                                           int (*run)(Context&, const Options&)) {
    CLI::App& command = add_bare_command(parent, context, help);
    const auto options = std::make_shared<Options>();
    command.callback([&context, options, run] {
        // A command's callback comes after that of a command under it.
        if (!context.action) context.action = [&context, options, run] { return run(context, *options); };
    });
    return {command, *options};
}

/// Binds job ids, given plainly or after tcloud's `-j`.
void bind_ids(CLI::App& command, Strings& ids, const std::string& description);

/// Binds the `-j` that `open_path` takes.
void bind_job_of_path(CLI::App& command, std::string& job);
/// Binds the optional path of a project.
void bind_project(CLI::App& command, std::string& path);

void add_new(CLI::App& app, Context& context);
void add_completion(CLI::App& app, Context& context);
void add_check(CLI::App& app, Context& context);
void add_run(CLI::App& app, Context& context);
void add_ssh(CLI::App& app, Context& context);
void add_jupyter(CLI::App& app, Context& context);
void add_forward(CLI::App& app, Context& context);
void add_why(CLI::App& app, Context& context);
void add_stats(CLI::App& app, Context& context);
void add_results(CLI::App& app, Context& context);
void add_show(CLI::App& app, Context& context);
void add_nodes(CLI::App& app, Context& context);
void add_init(CLI::App& app, Context& context);
void add_config(CLI::App& app, Context& context);
void add_submit(CLI::App& app, Context& context);
void add_rerun(CLI::App& app, Context& context);
void add_diff(CLI::App& app, Context& context);
void add_clean(CLI::App& app, Context& context);
void add_ps(CLI::App& app, Context& context);
void add_logs(CLI::App& app, Context& context);
void add_wait(CLI::App& app, Context& context);
void add_control(CLI::App& app, Context& context);
void add_ls(CLI::App& app, Context& context);
void add_cat(CLI::App& app, Context& context);
void add_upload(CLI::App& app, Context& context);
void add_download(CLI::App& app, Context& context);
void add_add(CLI::App& app, Context& context);
void add_install(CLI::App& app, Context& context);
void add_env(CLI::App& app, Context& context);

}  // namespace jsub::cli
