# shellcheck shell=bash
# Cancels, holds, releases and requeues jobs.
# Requires: backend/queue backend/direct/stopping

# Ends the open job's `tasks`, or all, and returns once nothing is left of them. Its manager may be gone.
cancel_tasks() {
  local task live
  if ((${#tasks[@]})); then
    for task in "${tasks[@]}"; do write_ending "ending.$task" CANCELLED || return; done
    stop_tasks "${tasks[@]}"
    for task in "${tasks[@]}"; do
      [[ ! -e $run/queue/task.$task ]] || remove_containers "$task"
      end_task "$task" CANCELLED
    done
    return
  fi
  write_ending ending CANCELLED || return
  for ((SECONDS = 0; SECONDS < 4 * seconds_after_term; )); do
    find_tagged || return 0
    is_run_alive || return 0
    list_live_tasks
    stop_tasks "${live[@]}"
    # shellcheck disable=SC2086
    ((SECONDS < 2 * seconds_after_term)) || kill -KILL ${pids_of[tag]} 2>/dev/null
    sleep 0.05
  done
  echo "some of its processes do not end"
  return 1
}

requeue_tasks() {
  local task state restarts started
  find_tagged
  ((${#tasks[@]})) || tasks=("${job_tasks[@]}")
  for task in "${tasks[@]}"; do
    read_task "$task"
    if [[ $state != RUNNING || -z ${pids_of[tag]} ]]; then
      echo "with no scheduler, only a running job that has its manager can start again; \`jsub rerun\` repeats any"
      return 1
    fi
  done
  for task in "${tasks[@]}"; do write_ending "requeue.$task" REQUEUED || return; done
}

scheduler_signal() (
  local action=$1 id number tasks pids=() status=0
  shift 2
  trap '' HUP PIPE
  # The cells of one job are handled together, and an id of the whole job overrides them.
  local -A chosen=()
  for id; do [[ $id != *_* ]] || chosen[${id%%_*}]+=_${id#*_}; done
  for id; do [[ $id == *_* ]] || chosen[$id]=''; done
  for id in "${!chosen[@]}"; do
    id+=${chosen[$id]}
    if ! open_job "$id"; then
      echo "there is no job $id"
      exit 1
    fi
    case $action in
      cancel)
        cancel_tasks &
        pids+=($!)
        ;;
      hold) : >"$run/queue/held" ;;
      release) rm -f -- "$run/queue/held" ;;
      requeue) requeue_tasks ;;
    esac || exit
  done
  for id in "${pids[@]}"; do wait "$id" || status=1; done
  exit "$status"
)

# A run has one job here, which the caller knows of.
scheduler_cancel_run() {
  :
}
