# shellcheck shell=bash
# Under cgroups Slurm signals only a task's first process. That is a shell of jsub's, which must pass the signal on.
# Elsewhere all processes get it, and a program must not get a second one while it saves its work.
# Requires: job/termination job/daemons job/processes lib/waiting

# jsub_start_witness SIGNAL...: starts an idle process, which dies if one of these signals goes to all processes.
jsub_start_witness() {
  local self=$BASHPID
  jsub_witnessed=("$@")
  (
    trap '' HUP USR1 USR2 XCPU
    trap - "$@"
    cd / || exit
    while kill -0 "$self"; do jsub_pause 5; done
  ) </dev/null &>/dev/null &
  jsub_witness=$!
  disown
}

# jsub_forward SIGNAL PID: in the background, gives process PID and its programs a signal that only this shell has got.
# Daemons get a TERM in any case, since Slurm's does not reach them.
jsub_forward() {
  local jsub_skips_srun=yes jsub_stat
  {
    jsub_pause 0.2
    if kill "$jsub_witness"; then
      if [[ $1 == TERM ]]; then jsub_terminate_step '' "$2"; else jsub_signal_program "$2" "$1"; fi
    elif [[ $1 == TERM ]] && jsub_read_stat $$; then
      jsub_terminate_step "${jsub_stat[3]}"
    fi
  } </dev/null &>/dev/null &
  jsub_forwarders+=" $! "
  [[ $1 != TERM ]] || jsub_had_term=yes
  jsub_start_witness "${jsub_witnessed[@]}"
}

# A program may outlast the script that started it, and Slurm kills it when this shell ends.
jsub_finish_forwarding() {
  local pid
  for pid in ${jsub_forwarders:+$(jobs -pr)}; do [[ $jsub_forwarders != *" $pid "* ]] || jsub_wait "$pid"; done
  [[ -z $jsub_had_term ]] || jsub_await_orphans
  kill "$jsub_witness" 2>/dev/null
}

# jsub_forward_to SIGNALS COMMAND...: runs the command as process jsub_child, and forwards TERM, USR1, USR2 and SIGNALS.
jsub_forward_to() {
  local jsub_name jsub_status
  # Traps wait for a foreground command. But in the background of bash 4.2, a session's program would ignore Ctrl-C.
  if [[ $BASH_VERSION == 4.2.* && -z $1 ]]; then
    trap : TERM USR1 USR2
    ("${@:2}")
    return
  fi
  # shellcheck disable=SC2086
  jsub_start_witness TERM USR1 USR2 $1
  (
    trap - INT QUIT
    "${@:2}"
  ) <&0 &
  jsub_child=$!
  # shellcheck disable=SC2064
  for jsub_name in "${jsub_witnessed[@]}"; do trap "jsub_forward $jsub_name $jsub_child" "$jsub_name"; done
  jsub_wait "$jsub_child"
  jsub_status=$?
  jsub_finish_forwarding
  return "$jsub_status"
}
