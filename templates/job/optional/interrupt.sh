# shellcheck shell=bash
# Does to a command with no terminal what Ctrl-C does to one that has a terminal.
# Requires: job/optional/signals

# A signal to the group of process $1 misses a program under it that has made a group of its own, as `timeout` does.
jsub_interrupt_own_groups() {
  local pid jsub_number=2
  for pid in $(jsub_find_receivers "$1"); do kill -INT -- "-$pid"; done
}

# Signals the step whose session_name is $1. Fails if there is none.
jsub_interrupt_session() {
  local path pid jsub_children=() status=1
  jsub_list_processes
  for path in $(printf '%s\0' /proc/[0-9]*/environ | xargs -0 grep -lzxF "session_name=$1"); do
    pid=${path//[!0-9]/}
    kill -0 -- "-$pid" || continue
    jsub_interrupt_own_groups "$pid"
    kill -INT -- "-$pid" && status=0
  done
  return "$status"
} 2>/dev/null

# jsub_finish_interrupt TASK WITNESS: Slurm may have signalled all processes, or, as under cgroups, only this shell.
# The witness has died in the first case. A program must not get a second signal while it saves its work.
jsub_finish_interrupt() {
  local jsub_children=() pids=("$1") i
  sleep 0.2
  jsub_list_processes
  if kill -0 "$2"; then
    # shellcheck disable=SC2206
    for ((i = 0; i < ${#pids[@]}; i++)); do pids+=(${jsub_children[pids[i]]}); done
    kill -INT "${pids[@]}"
  else
    jsub_interrupt_own_groups "$1"
  fi
} 2>/dev/null

# Runs one of the tasks of `jsub run`. After Ctrl-C it exits 0, since a failure would end the others while they save.
jsub_session_task() {
  local jsub_witness jsub_child jsub_status jsub_interrupted=''
  (trap - INT && exec sleep infinity) &>/dev/null &
  jsub_witness=$!
  disown
  (trap - INT QUIT && jsub_task) <&0 &
  jsub_child=$!
  trap 'jsub_interrupted=yes; jsub_finish_interrupt "$jsub_child" "$jsub_witness"' INT
  trap : TERM USR1 USR2
  jsub_wait "$jsub_child"
  jsub_status=$?
  kill "$jsub_witness" 2>/dev/null
  [[ -n $jsub_interrupted && $jsub_status != 0 ]] || exit "$jsub_status"
  ln -sT "$jsub_status" "$(jsub_first_failure)" 2>/dev/null
  exit 0
}
