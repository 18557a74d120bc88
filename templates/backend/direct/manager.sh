#!/bin/bash
# The manager of one job on a host with no scheduler. It starts each task when it fits, enforces its time limit, and
# ends with the last.
# Requires: backend/direct/attempt backend/direct/gpus

# wait_because REASON SECONDS: records why the next task waits, and pauses.
wait_because() {
  [[ $1 == "$reason" ]] || echo "$1" >"$run/queue/reason"
  reason=$1
  pause "$2"
}

# Prints `waiting`, `ok` or `notok` for the job or tasks $1.
outcome_of() (
  local number tasks task state records file outcome=ok
  if ! open_job "$1"; then
    echo notok
    exit
  elif ! find_tagged; then
    echo waiting
    exit
  fi
  ((${#tasks[@]})) || tasks=("${job_tasks[@]}")
  if is_run_alive; then
    for task in "${tasks[@]}"; do
      if ! read -r state _ <"$run/queue/task.$task" || [[ $state != ENDED ]]; then
        echo waiting
        exit
      fi
    done
  fi
  for task in "${tasks[@]}"; do
    list_records "$task"
    for file in "${records[@]}"; do
      if ! read -r state <"$file" || [[ $state != state=COMPLETED ]]; then
        outcome=notok
      fi
    done
  done
  echo "$outcome"
) 2>/dev/null

# Each condition is KIND:ID. One that cannot be met any more ends the job.
wait_for_predecessors() {
  local condition outcome
  for condition in "${job_conditions[@]}"; do
    while outcome=$(outcome_of "${condition#*:}") && [[ $outcome == waiting ]] && ! is_ending; do
      wait_because Dependency 1
    done
    if [[ $condition != afterany:* && $condition != "after$outcome":* ]]; then
      write_ending ending CANCELLED || exit
    fi
  done
}

# Prints how many tasks of this job fit on the host at once.
count_slots() {
  local memory slots=$(($(count_cpus) / (job_ranks * job_cpus)))
  read -r _ memory _ </proc/meminfo
  ((job_memory == 0 || memory / 1024 / job_memory >= slots)) || slots=$((memory / 1024 / job_memory))
  ((job_throttle == 0 || job_throttle >= slots)) || slots=$job_throttle
  echo $((slots > 0 ? slots : 1))
}

# Fails if task $1 is not to start. Otherwise its GPUs are in `claimed`.
wait_for_turn() {
  local ending pid
  until read_ending "$1"; do
    for pid in "${!runners[@]}"; do kill -0 "$pid" 2>/dev/null || unset 'runners[pid]'; done
    if [[ -e $run/queue/held ]]; then
      wait_because JobHeldUser 0.2
      continue
    elif ((${#runners[@]} >= slots)); then
      wait_because JobArrayTaskLimit 0.05
      continue
    fi
    ((${#gpus[@]} >= job_gpus)) || list_gpus
    claim_gpus "$job_gpus" && return
    release_gpus
    wait_because WaitingForGPUs "0.$((RANDOM % 5 + 5))"
  done
  return 1
}

run_task() {
  local restarts=0 status ending idle_fd=''
  describe_task "$1"
  while :; do
    run_attempt "$1" "$restarts"
    [[ $ending == REQUEUED ]] || break
    ((++restarts))
    rm -f -- "$run"/queue/{requeue,told}".$1"
    ! read_ending "$1" || break
  done
  end_task "$1" "${ending:-FAILED}" "status=$status"
}

# manage RUN ID
manage() {
  local id=$2 fd task slots reason='' runners=() gpus=() claimed=() live
  open_run "$1" || exit
  in_root=${run%/runs/*}
  # The caller waits until every inherited descriptor is closed. Descriptor 5 stays, as the lock on `alive`.
  for fd in /proc/self/fd/*; do
    fd=${fd##*/}
    ((fd > 2 && fd != 5 && fd < 255)) && exec {fd}>&-
  done
  echo "$id"
  exec >"$run/queue/log" 2>&1

  wait_for_predecessors
  slots=$(count_slots)
  for task in "${job_tasks[@]}"; do
    ! is_ending || break
    wait_for_turn "$task" || continue
    run_task "$task" &
    runners[$!]=$task
    release_gpus
  done
  : >"$run/queue/all-started"
  wait
  # A task may have outlived the process that ran it.
  find_tagged || return
  list_live_tasks
  ((${#live[@]} == 0)) && close_run
}

manage "$@"
