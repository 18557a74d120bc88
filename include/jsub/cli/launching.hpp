#pragma once

#include "jsub/cli/command.hpp"
#include "jsub/workflow/submit.hpp"
#include "jsub/workflow/transfer.hpp"

namespace jsub::cli {

/// What `submit` and `rerun` share.
struct LaunchOptions {
    Strings settings;
    script::Overrides overrides;
    bool follow = false;
    bool download = false;

    /// `overrides`, with `settings` parsed into it.
    [[nodiscard]] script::Overrides read() const;
};

/// Opens the cluster of the jobs in `ids`, `--after` and `--after-any`, and leaves their bare ids there.
workflow::Cluster open_cluster_for_launch(Context& context, script::Overrides& overrides, Strings& ids);

/// Binds only `-s`.
void bind_settings(CLI::App& command, LaunchOptions& options);
void bind_launch_options(CLI::App& command, LaunchOptions& options);

/// Says what was queued, follows it if asked to, and gives the exit status.
int report_launch(Context& context, workflow::Cluster& cluster, const workflow::Submitted& job,
                  const LaunchOptions& options);

/// `time=12:00` is twelve minutes, which surprises many.
void echo_time_limit(Terminal& terminal, const script::JobPlan& plan);

/// What a transfer did, in a line or two.
std::string describe_transfer(const workflow::Transfer& transfer, std::string_view verb);

}  // namespace jsub::cli
