# shellcheck shell=bash
# Cancels, holds, releases and requeues jobs.

# scheduler_signal cancel|hold|release|requeue CLUSTER ID...
scheduler_signal() {
  local action=$1 cluster=$2 id
  shift 2
  unset "${!SCANCEL_@}" SLURM_CLUSTERS
  if [[ $action == cancel ]]; then
    scancel ${cluster:+"--clusters=$cluster"} "$@"
  else
    # A plain `hold` by an operator is one that they could not release as a user.
    for id; do scontrol ${cluster:+"--clusters=$cluster"} "${action/#hold/uhold}" "$id" || return; done
  fi
}
