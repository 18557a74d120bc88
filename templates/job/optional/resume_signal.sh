# shellcheck shell=bash
# Tells the program of a task that can resume to save its work, and lets nothing run after it.
# Requires: job/optional/script_traps job/termination job/processes

# Prints every process under $1 but the caller.
jsub_print_descendants() {
  local pid
  for pid in ${jsub_children[$1]}; do
    [[ $pid != "$jsub_timer" ]] || continue
    echo "$pid"
    jsub_print_descendants "$pid"
  done
}

# Sets `receivers` to the processes under $1 that are to get the signal.
jsub_choose_receivers() {
  local pid
  for pid in $(jsub_find_receivers "$1"); do
    # A script that waits for its background jobs may have its trap from a file that it has sourced.
    if ! jsub_is_shell "$pid" || jsub_traps_signal "$pid" || jsub_has_only_background_jobs "$pid"; then
      receivers+=("$pid")
    fi
  done
  ((${#receivers[@]})) || mapfile -t receivers < <(jsub_find_receivers "$1" any)
}

# Finds the processes under $1 that are above one of the `receivers`, and marks both kinds in `is_awaited`. Those that
# only wait go into `stopped`, and with the other shells into `scripts`, the lowest first. Fails if there is none.
jsub_find_scripts() {
  local pid status=1
  for pid in ${jsub_children[$1]}; do
    if [[ " ${receivers[*]} " == *" $pid "* ]]; then
      ! jsub_has_in_mask "$pid" SigIgn "$jsub_number" || continue
    elif ! jsub_find_scripts "$pid"; then
      continue
    elif ! jsub_hold_capture "$pid" && jsub_only_waits "$pid"; then
      scripts+=("$pid") stopped+=("$pid")
    elif jsub_is_shell "$pid"; then
      scripts+=("$pid")
    fi
    is_awaited[pid]=yes status=0
  done
  return "$status"
}

# Whether process $1 has exited 0. That shows only while its parent is stopped.
jsub_has_succeeded() {
  local jsub_stat
  jsub_read_stat "$1" && [[ ${jsub_stat[0]} == Z && ${jsub_stat[49]} == 0 ]]
}

# Whether the command that the shell $1 waits for has failed.
jsub_sees_failure() {
  local pid statuses=''
  for pid in ${jsub_children[$1]}; do
    jsub_is_background_job "$pid" || if jsub_has_succeeded "$pid"; then statuses+=0; else statuses+=1; fi
  done
  [[ $statuses == *1* ]] && { [[ $statuses != *0* ]] || jsub_has_pipefail "$1"; }
}

# Prints the signal that ends the script $1 and yet lets it clean up.
jsub_print_ending_signal() {
  if jsub_is_shell "$1"; then
    # A trap on TERM may let a script go on. PIPE runs only its trap on EXIT, and no shell reports it.
    jsub_has_in_mask "$1" SigIgn 13 && echo TERM || echo PIPE
  else
    # Python runs its `finally` blocks at INT alone.
    jsub_has_in_mask "$1" SigCgt 2 && ! jsub_has_in_mask "$1" SigCgt 15 && echo INT || echo TERM
  fi
}

# Ends the script $1 once its program has ended. A trap on the job's signal takes the place of that.
jsub_end_script() {
  local pid tries=30
  for pid in ${jsub_children[$1]}; do [[ -z ${is_awaited[pid]} ]] || jsub_await_ends "$pid"; done
  # A `tee` may still have output to write.
  for pid in ${jsub_children[$1]}; do
    while [[ -p /proc/$pid/fd/0 ]] && ((tries-- > 0)); do jsub_pause 0.1; done
  done
  if jsub_is_shell "$1" && jsub_traps_signal "$1"; then
    kill -s "$JSUB_SIGNAL" "$1"
  # After a signal, a trap on EXIT would see the status 0, and might mark the work as done.
  elif ! jsub_is_shell "$1" || ! jsub_reads_status_at_exit "$1" || ! jsub_sees_failure "$1"; then
    jsub_end_with_new_children "$(jsub_print_ending_signal "$1")" "$1"
    return
  fi
  kill -CONT "$1"
  jsub_release_captures "$1"
}

# Runs beside task $1, and signals its program once when the time comes.
jsub_signal_in_time() {
  local pid jsub_timer=$BASHPID jsub_number jsub_children=() jsub_held=()
  local receivers=() scripts=() stopped=() is_awaited=()
  while jsub_now && ((jsub_time < JSUB_SIGNAL_AT)); do
    sleep 0.5
    kill -0 "$1" 2>/dev/null || return
  done
  : >"$JSUB_PROGRESS/signalled"
  jsub_number=$(kill -l "$JSUB_SIGNAL")
  jsub_list_processes
  jsub_choose_receivers "$1"
  # A script would take the program's end for that of its work, and go on to its next line.
  jsub_find_scripts "$1"
  kill -STOP "${stopped[@]}"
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
