# shellcheck shell=bash
# Runs steps in a running job, on a host with no scheduler.
# Requires: backend/queue
# Inputs: id

scheduler_state() {
  local number tasks state=GONE restarts started reason=None
  find_tagged || return
  if open_job "$1" && is_run_alive; then
    read_task "${tasks[0]:-0}"
  fi
  [[ $state != PENDING ]] || read -r reason 2>/dev/null <"$run/queue/reason"
  echo "$state $reason"
}

# The step gets the task's tag, and so ends with it. It is a process group of its own.
# On a terminal that group is in the foreground, so that Ctrl-C spares the login shell. After Ctrl-Z it continues.
scheduler_step() {
  local number tasks start=(setsid)
  # shellcheck disable=SC2016
  local run_in_foreground='go_on() { s=$?; ((s == 148)) && kill -0 %1 || exit $s; fg >/dev/null; go_on; }; "$@"; go_on'
  open_job "$in_id" && ulimit -S -x $((tag + ${tasks[0]:-0} + 1)) || exit
  shift 3
  while [[ $1 == --* ]]; do
    [[ $1 != --pty ]] || start=(/bin/bash -mc "$run_in_foreground" jsub)
    shift
  done
  unset CUDA_VISIBLE_DEVICES
  trap - INT QUIT
  exec "${start[@]}" "$@"
}

scheduler_end_step() {
  kill -HUP -- "-$1" 2>/dev/null || kill -HUP "$1"
}
