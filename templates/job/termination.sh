# shellcheck shell=bash
# Ends a tree of processes in an order that lets a program save its work.
# Requires: job/signals job/processes

jsub_longest_wait_for_orphans=300

# A background job inherits an ignored INT and QUIT. It may set either anew, and bash always ignores QUIT.
jsub_is_background_job() {
  jsub_has_in_mask "$1" SigIgn 2 || { ! jsub_is_shell "$1" && jsub_has_in_mask "$1" SigIgn 3; }
}

# Whether the shell $1 only waits for what it has started in the background, and so can run its trap at once.
jsub_has_only_background_jobs() {
  local pid
  [[ -n ${jsub_children[$1]} ]] && ! jsub_has_in_mask "$1" SigIgn 2 || return 1
  for pid in ${jsub_children[$1]}; do jsub_is_background_job "$pid" || return 1; done
}

# Whether process $1 can be stopped with no harm to its children: it has no terminal, and no pipe or socket of its own
# to hear from them. Ask this of a shell only if it captures no output.
jsub_only_waits() {
  local jsub_stat link inherited
  jsub_read_stat "$1" && ((jsub_stat[4] == 0)) || return
  # The pipes of make only count its jobs.
  if jsub_is_shell "$1" || [[ $(<"/proc/$1/comm") == ?(g)make ]]; then return 0; fi
  inherited=$(readlink "/proc/${jsub_stat[1]}/fd"/*)
  while read -r link; do
    [[ $link != @(pipe|socket):* || $inherited == *"$link"* ]] || return
  done < <(find "/proc/$1/fd" -perm -u=r ! -name '[012]' -printf '%l\n')
}

jsub_print_group() {
  local jsub_stat
  jsub_read_stat "$1" && echo "${jsub_stat[2]}"
}

# Sorts process $1 and those under it. `handlers` are left to signal their own children.
jsub_sort_for_term() {
  local name pid
  # Slurm signals a step's tasks itself, and a program that is saving still needs its image.
  read -r name <"/proc/$1/comm" && [[ $name != @(srun|*fuse*) ]] || return 0
  if [[ $name =~ $jsub_wrapper_names ]]; then
    :
  elif jsub_hold_capture "$1" || jsub_holds_terminal "$1"; then
    others+=("$1")
  elif jsub_is_reader "$1"; then
    readers+=("$1")
  elif ! jsub_is_shell "$1"; then
    if jsub_handles_signal "$1"; then
      handlers+=("$1")
      return 0
    fi
    others+=("$1")
    # Another group would get a HUP, for having a stopped process, when the script above it ends.
    if [[ -n ${jsub_children[$1]} && $(jsub_print_group "$1") == $(jsub_print_group $$) ]] && jsub_only_waits "$1"; then
      launchers+=("$1")
    fi
  elif [[ -z ${jsub_terminal_role[$1]} ]] && jsub_handles_signal "$1" && jsub_has_only_background_jobs "$1"; then
    handlers+=("$1")
    return 0
  else
    shells+=("$1")
  fi
  for pid in ${jsub_children[$1]}; do jsub_sort_for_term "$pid"; done
}

jsub_is_running() {
  local jsub_stat
  jsub_read_stat "$1" && [[ ${jsub_stat[0]} != Z ]]
}

jsub_await_ends() {
  local pid
  for pid; do while jsub_is_running "$pid"; do jsub_pause 0.1; done; done
}

# Prints the topmost processes that were under $1 and still run.
jsub_print_survivors() {
  local pid
  for pid in ${jsub_children[$1]}; do
    if jsub_is_running "$pid"; then echo "$pid"; else jsub_print_survivors "$pid"; fi
  done
}

# jsub_end_with_new_children SIGNAL PID...: also ends what they have started since they were listed.
jsub_end_with_new_children() {
  local pid child listed=" ${jsub_children[*]} " jsub_children=() new=()
  (($# > 1)) || return 0
  jsub_list_processes
  for pid in "${@:2}"; do
    for child in ${jsub_children[pid]}; do [[ $listed == *" $child "* ]] || new+=("$child"); done
  done
  kill -s "$1" "${@:2}"
  kill -CONT "${@:2}"
  jsub_release_captures "${@:2}"
  jsub_terminate "${new[@]}"
}

# jsub_terminate PID...: sends TERM to them and those under them, and returns once they have ended. Shells get it first,
# and launchers are stopped, so that they start nothing further. Programs that do not handle it get it only once the
# others have ended, since those may need a worker, tmux or `tee` while they save.
# shellcheck disable=SC2046
jsub_terminate() {
  (($#)) || return 0
  local jsub_children=() jsub_terminal_role=() jsub_number=15 pid
  local shells=() handlers=() launchers=() others=() readers=() jsub_held=()
  jsub_list_processes
  jsub_find_terminals
  for pid; do jsub_sort_for_term "$pid"; done
  kill -CONT "${others[@]}" "${readers[@]}"
  kill -STOP "${launchers[@]}"
  kill -TERM "${shells[@]}" "${handlers[@]}"
  kill -CONT "${shells[@]}" "${handlers[@]}"
  for pid in "${handlers[@]}"; do { jsub_await_ends "$pid" && jsub_terminate $(jsub_print_survivors "$pid"); } & done
  wait
  jsub_end_with_new_children TERM "${others[@]}"
  for pid in "${readers[@]}"; do
    {
      while jsub_has_writer "$pid" "${shells[@]}" "${others[@]}" "${readers[@]}"; do jsub_pause 0.1; done
      kill -TERM "$pid"
    } &
  done
  jsub_await_ends "${others[@]}" "${shells[@]}" "${readers[@]}"
}

# Waits for the programs in this shell's session that handle TERM, and whose script has died of it.
jsub_await_orphans() {
  local folder jsub_stat pid parent_of=() own jsub_number=15 deadline=$((SECONDS + jsub_longest_wait_for_orphans))
  jsub_read_stat $$ && own=${jsub_stat[3]}
  for folder in /proc/[0-9]*; do
    if jsub_read_stat "${folder##*/}" && ((jsub_stat[3] == own)); then parent_of[${folder##*/}]=${jsub_stat[1]}; fi
  done
  for pid in "${!parent_of[@]}"; do
    [[ -z ${parent_of[parent_of[pid]]} ]] || continue
    # These are no orphans, but Slurm's own process, other tasks, and the sampler.
    [[ $pid != @("$own"|"$PPID") && ${parent_of[pid]} != "$PPID" && ! /proc/$pid/cwd -ef $JSUB_RUN/usage ]] || continue
    while ((SECONDS < deadline)) && jsub_handles_signal "$pid" && jsub_is_running "$pid"; do jsub_pause 0.1; done
  done
} 2>/dev/null
