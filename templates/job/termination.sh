# shellcheck shell=bash
# Ends a tree of processes in an order that lets a program save its work.
# Requires: job/signals job/processes

jsub_longest_wait_for_orphans=300

# Whether the shell $1 only waits for what it has started in the background, and so can run its trap at once.
# Such a program inherits an ignored INT and QUIT. It may set either anew, and bash always ignores QUIT.
jsub_has_only_background_jobs() {
  local pid
  [[ -n ${jsub_children[$1]} ]] && ! jsub_has_in_mask "$1" SigIgn 2 || return 1
  for pid in ${jsub_children[$1]}; do
    jsub_has_in_mask "$pid" SigIgn 2 || { ! jsub_is_shell "$pid" && jsub_has_in_mask "$pid" SigIgn 3; } || return 1
  done
}

# Sorts process $1 and those under it. `handlers` see to their own children, and `supervisors` are shells that may.
jsub_sort_for_term() {
  local name pid
  # Slurm signals a step's tasks itself, and a program that is saving still needs its image.
  read -r name <"/proc/$1/comm" && [[ $name != @(srun|*fuse*) ]] || return 0
  if [[ $name =~ $jsub_runtime_names ]]; then
    :
  elif ! jsub_is_shell "$1"; then
    if jsub_handles_signal "$1"; then
      handlers+=("$1")
      return 0
    fi
    others+=("$1")
  elif jsub_handles_signal "$1" && jsub_has_only_background_jobs "$1"; then
    supervisors+=("$1")
    return 0
  elif [[ -z ${jsub_children[$1]} && -p /proc/$1/fd/0 ]]; then
    # It reads a program's output.
    others+=("$1")
  else
    shells+=("$1")
  fi
  for pid in ${jsub_children[$1]}; do jsub_sort_for_term "$pid"; done
}

jsub_is_running() {
  local line
  read -r line <"/proc/$1/stat" && [[ ${line##*) } != Z* ]]
}

jsub_await_ends() {
  local pid
  for pid; do while jsub_is_running "$pid"; do jsub_pause 0.1; done; done
}

# jsub_terminate PID...: sends TERM to them and those under them, and returns once they have ended. Shells get it first,
# so that they start nothing further. Such as `tee` get it last, since a program that is saving may write to them.
# shellcheck disable=SC2086
jsub_terminate() {
  local jsub_children=() jsub_number=15 shells=() supervisors=() handlers=() others=() pid
  jsub_list_processes
  for pid; do jsub_sort_for_term "$pid"; done
  kill -TERM "${shells[@]}" "${supervisors[@]}" "${handlers[@]}"
  kill -CONT "${shells[@]}" "${supervisors[@]}" "${handlers[@]}" "${others[@]}"
  for pid in "${supervisors[@]}"; do { jsub_await_ends "$pid" && jsub_terminate ${jsub_children[pid]}; } & done
  jsub_await_ends "${handlers[@]}"
  wait
  kill -TERM "${others[@]}"
  jsub_await_ends "${others[@]}" "${shells[@]}"
}

# Waits for the programs in this shell's session that handle TERM, and whose script has died of it.
jsub_await_orphans() {
  local file line fields pid parent_of=() own jsub_number=15 deadline=$((SECONDS + jsub_longest_wait_for_orphans))
  read -r line <"/proc/$$/stat" && read -r _ _ _ own _ <<<"${line##*) }"
  for file in /proc/[0-9]*/stat; do
    read -r line <"$file" || continue
    # shellcheck disable=SC2206
    fields=(${line##*) })
    [[ ${fields[3]} != "$own" ]] || parent_of[${line%% *}]=${fields[1]}
  done
  for pid in "${!parent_of[@]}"; do
    [[ -z ${parent_of[parent_of[pid]]} ]] || continue
    # These are no orphans, but Slurm's own process, other tasks, and the sampler.
    [[ $pid != @("$own"|"$PPID") && ${parent_of[pid]} != "$PPID" && ! /proc/$pid/cwd -ef $JSUB_RUN/usage ]] || continue
    while ((SECONDS < deadline)) && jsub_handles_signal "$pid" && jsub_is_running "$pid"; do jsub_pause 0.1; done
  done
} 2>/dev/null
