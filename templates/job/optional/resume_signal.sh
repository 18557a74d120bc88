# shellcheck shell=bash
# Tells the program of a task that can resume to save its work, and lets nothing run after it.
# Requires: job/termination job/processes

# Prints every process under $1 but the caller.
jsub_print_descendants() {
  local pid
  for pid in ${jsub_children[$1]}; do
    [[ $pid != "$jsub_timer" ]] || continue
    echo "$pid"
    jsub_print_descendants "$pid"
  done
}

# Adds to `scripts` the shells under $1 that are above one of the `receivers`, the lowest first, and marks in `is_awaited`
# all processes on the way. Fails if there is no such receiver.
jsub_find_scripts() {
  local pid status=1
  for pid in ${jsub_children[$1]}; do
    if [[ " ${receivers[*]} " == *" $pid "* ]]; then
      ! jsub_has_in_mask "$pid" SigIgn "$jsub_number" || continue
    else
      jsub_find_scripts "$pid" || continue
      ! jsub_is_shell "$pid" || scripts+=("$pid")
    fi
    is_awaited[pid]=yes status=0
  done
  return "$status"
}

# Whether the shell $1 has a trap on the job's signal. bash catches INT by itself, and for a trap on EXIT all signals,
# even VTALRM. Only the script's text can then tell.
jsub_traps_signal() {
  jsub_handles_signal "$1" || return
  [[ $JSUB_SIGNAL != INT ]] && ! jsub_has_in_mask "$1" SigCgt 26 && return
  grep -qE "^[^#]*trap .* (SIG)?$JSUB_SIGNAL\b" "/proc/$1/fd/255"
}

# Ends the stopped script $1 once its program has ended. A trap on the job's signal takes the place of that.
jsub_end_script() {
  local pid signal=TERM tries=30
  for pid in ${jsub_children[$1]}; do [[ -z ${is_awaited[pid]} ]] || jsub_await_ends "$pid"; done
  # Such as `tee` may still have output to write.
  for pid in ${jsub_children[$1]}; do
    while [[ -p /proc/$pid/fd/0 ]] && ((tries-- > 0)); do jsub_pause 0.1; done
  done
  ! jsub_traps_signal "$1" || signal=$JSUB_SIGNAL
  kill -s "$signal" "$1"
  kill -CONT "$1"
}

# Runs beside task $1, and signals its program once when the time comes.
# shellcheck disable=SC2207
jsub_signal_in_time() {
  local pid jsub_timer=$BASHPID jsub_number jsub_children=() receivers scripts=() is_awaited=()
  while jsub_now && ((jsub_time < JSUB_SIGNAL_AT)); do
    sleep 0.5
    kill -0 "$1" 2>/dev/null || return
  done
  : >"$JSUB_PROGRESS/signalled"
  jsub_number=$(kill -l "$JSUB_SIGNAL")
  jsub_list_processes
  receivers=($(jsub_find_receivers "$1"))
  ((${#receivers[@]})) || receivers=($(jsub_find_receivers "$1" any))
  # A script would take the program's end for that of its work, and go on to its next line.
  jsub_find_scripts "$1"
  kill -STOP "${scripts[@]}"
  kill -n "$jsub_number" "${receivers[@]}"
  for pid in "${scripts[@]}"; do jsub_end_script "$pid"; done
  # A script may end on the signal and leave its program running. Without cgroups Slurm loses sight of that program,
  # which would then write into the next attempt's files.
  while kill -0 "$1" 2>/dev/null; do sleep 0.1; done
  for pid in $(jsub_print_descendants "$1"); do
    # Another process may have taken the pid since.
    if jsub_has_tag "$pid"; then kill -KILL "$pid"; fi
  done
}
