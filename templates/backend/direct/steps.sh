# shellcheck shell=bash
# Runs steps in a running job, on a host with no scheduler.
# Requires: backend/queue
# Inputs: id token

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
  local run_in_foreground='trap : TERM USR1 USR2
    go_on() { s=$?; ((s >= 147 && s <= 150)) && kill -0 %1 2>/dev/null || exit $s; fg >/dev/null; go_on; }
    "$@"; go_on'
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

# With no terminal, the step leads a session, in which a program may have made another group. A container and Podman's
# client lead sessions of their own, and have the step's name.
scheduler_end_step() {
  local leaders=$1
  if [[ -n ${session_name-} && -e $in_root/runs/$in_token/queue/engine ]]; then
    leaders+=$(printf '%s\0' /proc/[0-9]*/{environ,cmdline} | xargs -0 grep -lzx "session_name=[0-9-]*$session_name" |
      sed -E 's,/proc/([0-9]+).*,|\1,' | tr -d '\n')
  fi
  # shellcheck disable=SC2046
  kill -HUP "$1" $(printf '%s\0' /proc/[0-9]*/stat | xargs -0 grep -lE "\) . [0-9]+ [0-9]+ ($leaders) " | cut -d/ -f3)
} 2>/dev/null
