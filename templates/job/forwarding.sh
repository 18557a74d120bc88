# shellcheck shell=bash
# Under cgroups Slurm signals only a task's first process. That is a shell of jsub's, which must pass the signal on.
# Elsewhere all processes get it, and a program must not get a second one while it saves its work.
# Requires: job/signals job/processes lib/waiting

# Sorts process $1 and those under it into `shells`, `handlers` and `others`. A handler sees to its own children.
jsub_sort_for_term() {
  local name pid
  # Slurm signals a step's tasks itself, and a program that is saving still needs its image and its connection.
  read -r name <"/proc/$1/comm" && [[ $name != @(srun|*fuse*) ]] || return 0
  if [[ $name =~ $jsub_runtime_names || $name == sshd* ]]; then
    :
  elif jsub_is_shell "$1"; then
    shells+=("$1")
  elif jsub_handles_signal "$1"; then
    handlers+=("$1")
    return 0
  else
    others+=("$1")
  fi
  for pid in ${jsub_children[$1]}; do jsub_sort_for_term "$pid"; done
}

jsub_await_ends() {
  local pid
  for pid; do while kill -0 "$pid"; do jsub_pause 0.1; done; done
}

# Sends TERM to process $1 and those under it, and returns once they have ended. Shells get it first, so that they
# start nothing further, and such as `tee` get it last, since a program that is saving may still write to them.
jsub_terminate() {
  local jsub_children=() jsub_number=15 shells=() handlers=() others=()
  jsub_list_processes
  jsub_sort_for_term "$1"
  kill -TERM "${shells[@]}" "${handlers[@]}"
  kill -CONT "${shells[@]}" "${handlers[@]}" "${others[@]}"
  jsub_await_ends "${handlers[@]}"
  kill -TERM "${others[@]}"
  jsub_await_ends "${others[@]}" "${shells[@]}"
}

# The witness is an idle process, which dies of a signal that goes to all. It ignores INT unless that is an argument.
jsub_start_witness() {
  local self=$BASHPID
  (
    [[ " $* " != *' INT '* ]] || trap - INT
    cd / || exit
    while kill -0 "$self"; do jsub_pause 5; done
  ) </dev/null &>/dev/null &
  jsub_witness=$! jsub_forwarders=()
  disown
}

# jsub_forward SIGNAL PID: in the background, gives process PID and its programs a signal that only this shell has got.
jsub_forward() {
  {
    jsub_pause 0.2
    kill -0 "$jsub_witness" || exit
    if [[ $1 == TERM ]]; then jsub_terminate "$2"; else jsub_signal_program "$2" "$1"; fi
  } </dev/null &>/dev/null &
  jsub_forwarders+=($!)
}

# A program may outlast the script that started it, and Slurm kills it when this shell ends.
jsub_finish_forwarding() {
  local pid
  for pid in "${jsub_forwarders[@]}"; do jsub_wait "$pid"; done
  ! kill -0 "$jsub_witness" 2>/dev/null || kill "$jsub_witness"
}

# jsub_forward_to SIGNALS COMMAND...: runs the command as process jsub_child, and forwards TERM, USR1, USR2 and SIGNALS.
jsub_forward_to() {
  local jsub_name jsub_status
  jsub_start_witness "$1"
  # Traps wait for a foreground command.
  (
    trap - INT QUIT
    "${@:2}"
  ) <&0 &
  jsub_child=$!
  # shellcheck disable=SC2064
  for jsub_name in TERM USR1 USR2 $1; do trap "jsub_forward $jsub_name $jsub_child" "$jsub_name"; done
  jsub_wait "$jsub_child"
  jsub_status=$?
  jsub_finish_forwarding
  return "$jsub_status"
}
