# shellcheck shell=bash
# Without cgroups, Slurm loses sight of a daemon, such as an editor's server, and would let it outlive the job.

# Kills what was started through `jsub ssh`, by the connections whose folders' paths start with $1.
jsub_end_ssh_daemons() {
  local path
  for path in $(printf '%s\0' /proc/[0-9]*/environ | xargs -0 grep -lzF "JSUB_SSH=$1"); do
    kill -KILL "${path//[!0-9]/}"
  done
} 2>/dev/null
