#pragma once

#include "jsub/backend/sessions.hpp"
#include "jsub/job/reference.hpp"

namespace jsub::ops {

/// The first argument with which ssh runs jsub as the proxy to a job.
constexpr std::string_view ssh_proxy_command = "--ssh-proxy";

/// The ssh config that gives every job a host name, with the keys beside it.
fs::path ssh_hosts_file();

/// Makes the keys if there are none, and writes that config for today's profiles.
void write_ssh_hosts();

/// The same, if jsub has written it before.
void refresh_ssh_hosts();

backend::SshKeys read_ssh_keys();

/// `jsub-812.lab`. A job of the default cluster is also `jsub-812`.
std::string ssh_host_of(const std::string& cluster, const std::string& id);

/// The job that such a name stands for. Its cluster is empty for the default one.
job::JobReference job_of_ssh_host(const std::string& host);

/// The line by which the user's own ssh config gets those names.
std::string ssh_include_line();
bool has_ssh_include_line();
/// Puts it at the top, where it applies to every host and comes before their settings.
void add_ssh_include_line();

}  // namespace jsub::ops
