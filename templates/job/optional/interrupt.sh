# shellcheck shell=bash
# Does to a command with no terminal what Ctrl-C does to one that has a terminal.
# Requires: job/optional/signals

# A signal to the group of process $1 misses a program that has made a group of its own, as `timeout` does. This signals
# those that a shell under it has started. Any other program sees to its own children.
jsub_interrupt_own_groups() {
  local pid name
  for pid in ${jsub_children[$1]}; do
    read -r name <"/proc/$pid/comm" && [[ $name != @(srun|podman|*fuse*) ]] || continue
    if [[ $name =~ $jsub_runtime_names || $(basename "$(readlink "/proc/$pid/exe")") =~ $jsub_shell_names ]]; then
      jsub_interrupt_own_groups "$pid"
    else
      kill -INT -- "-$pid"
    fi
  done
}

# Signals the step and the containers whose session_name matches the pattern $1. Fails if there is none.
jsub_interrupt_session() {
  local path pid jsub_children=() status=1
  jsub_list_processes
  for path in $(printf '%s\0' /proc/[0-9]*/environ | xargs -0 grep -lzx "session_name=$1"); do
    pid=${path//[!0-9]/}
    kill -0 -- "-$pid" || continue
    jsub_interrupt_own_groups "$pid"
    # Docker passes the signal on to its container's group by itself.
    grep -qz ^TINI_KILL_PROCESS_GROUP= "$path" || { kill -INT -- "-$pid" && status=0; }
  done
  return "$status"
} 2>/dev/null
