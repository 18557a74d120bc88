# shellcheck shell=bash
# Finds the jobs on a host with no scheduler, where each has a manager. live/TOKEN holds the id of each job that has
# not been closed.
# Requires: backend/direct/tasks

# No command is needed but those of any Linux.
need_scheduler() {
  :
}

# Runs the command for each job that lives, with its run open and its id in `number`.
for_each_live_job() {
  # A job has its first process before it is listed, so none that is listed here can be missed by the search.
  local file number listed=("$in_root"/live/*)
  ((${#listed[@]})) || return 0
  find_tagged || { echo "cannot list this host's processes" >&2 && return 1; }
  for file in "${listed[@]}"; do
    { read -r number <"$file" || read -r number <"$in_root/runs/${file##*/}/state/id"; } 2>/dev/null || continue
    open_run "$in_root/runs/${file##*/}" 2>/dev/null && is_run_alive && "$@"
  done
  return 0
}

# Sets `state`, `restarts` and `started` for task $1 of a job that lives.
read_task() {
  local ending
  state=PENDING restarts=0 started=0
  [[ ! -e $run/queue/task.$1 ]] || read -r state restarts started <"$run/queue/task.$1" || state=RUNNING
  [[ $state != RUNNING ]] || ! read_ending "$1" || state=COMPLETING
}

print_id_and_token() {
  echo "$number ${run##*/}"
}

scheduler_live_runs() {
  for_each_live_job print_id_and_token
}
