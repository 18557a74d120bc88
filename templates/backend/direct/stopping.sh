# shellcheck shell=bash
# Ends the processes of a job's tasks, on a host with no scheduler.
# Requires: backend/direct/tasks job/signals

seconds_after_term=10

# Succeeds if the caller is to send task $1 its TERM: it is the first to create told.N, or that cannot be created.
is_first_to_signal() {
  (set -C && : >"$run/queue/told.$1") || [[ ! -e $run/queue/told.$1 ]]
}

# terminate_task TASK PID...: sends TERM, but not yet to the processes that a program needs while it saves its work.
# Those go into `spared`, and such programs into `saving`.
terminate_task() {
  local pid first=() jsub_children=() jsub_terminal_role=() jsub_number=15
  jsub_list_processes
  jsub_find_terminals
  for pid in "${@:2}"; do
    if jsub_hold_capture "$pid" || jsub_holds_terminal "$pid" || jsub_is_reader "$pid" ||
      [[ $(<"/proc/$pid/comm") =~ $jsub_wrapper_names ]]; then
      spared[$1]+=" $pid"
    else
      first+=("$pid")
      jsub_is_shell "$pid" || ! jsub_handles_signal "$pid" || saving[$1]+=" $pid"
    fi
  done
  terminate_spared "$@"
  kill -TERM "${first[@]}"
  kill -CONT "${@:2}"
}

# terminate_spared TASK PID...: these are the task's living processes. Does nothing while one of them is saving.
terminate_spared() {
  local pid left=''
  for pid in "${@:2}"; do [[ "${saving[$1]} " != *" $pid "* ]] || return 0; done
  for pid in "${@:2}"; do
    [[ "${spared[$1]} " == *" $pid "* ]] || continue
    if [[ -p /proc/$pid/fd/0 ]] && jsub_has_writer "$pid" "${@:2}"; then
      left+=" $pid"
    else
      kill -TERM "$pid"
      jsub_release_captures "$pid"
    fi
  done
  spared[$1]=$left
}

# stop_tasks TASK...: one TERM for each of their processes, and later a KILL. Returns once they are gone.
# shellcheck disable=SC2086
stop_tasks() {
  local task pids left told=() spared=() saving=() jsub_held=() empty=0 deadline=$((SECONDS + seconds_after_term))
  # One search can miss a process that forks and exits meanwhile.
  while ((empty < 2 && SECONDS < deadline + 20)) && find_tagged; do
    left=''
    for task; do
      pids=${pids_of[tag + task + 1]} left+=$pids
      if [[ -n $pids && -z ${told[task]} ]] && is_first_to_signal "$task"; then
        told[task]=yes
        terminate_task "$task" $pids
      fi
      [[ -z ${spared[task]} ]] || terminate_spared "$task" $pids
      if [[ -n $pids ]] && ((SECONDS >= deadline)); then
        kill -KILL $pids
      fi
    done
    if [[ -n $left ]]; then
      empty=0
      sleep 0.05
    else
      ((++empty))
    fi
  done
  jsub_release_captures "${!jsub_held[@]}"
} 2>/dev/null
