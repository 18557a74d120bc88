# shellcheck shell=bash
# Does to a command with no terminal what Ctrl-C does to one that has a terminal.
# Requires: job/signals

jsub_has_container=''

# A signal to the group of process $1 misses a program that has made a group of its own, as `timeout` does. This signals
# those that a shell under it has started. Any other program sees to its own children, and a runtime to its shell.
jsub_interrupt_own_groups() {
  local pid name parent
  read -r parent <"/proc/$1/comm"
  for pid in ${jsub_children[$1]}; do
    read -r name <"/proc/$pid/comm" && [[ $name != @(srun|*fuse*) ]] || continue
    if [[ $name =~ $jsub_runtime_names ]]; then
      jsub_interrupt_own_groups "$pid"
    elif jsub_is_shell "$pid"; then
      jsub_interrupt_own_groups "$pid"
      [[ $parent =~ $jsub_runtime_names || $parent == docker-init ]] || kill -INT -- "-$pid"
    elif [[ $name != podman || -z $jsub_has_container ]]; then
      kill -INT -- "-$pid"
    fi
  done
}

# Prints the files of variables in which session_name matches the pattern $1.
jsub_list_named() {
  printf '%s\0' /proc/[0-9]*/environ | xargs -0 grep -lzx "session_name=$1"
} 2>/dev/null

# Signals the step and the containers whose session_name matches the pattern $1. Fails if there is none.
jsub_interrupt_session() {
  local paths pid below='' jsub_children=() status=1
  mapfile -t paths < <(jsub_list_named "$1")
  jsub_list_processes
  ! grep -qzx container=podman /dev/null "${paths[@]}" || jsub_has_container=yes
  for pid in "${paths[@]//[!0-9]/}"; do below+=${jsub_children[pid]}; done
  for pid in "${paths[@]//[!0-9]/}"; do
    [[ "$below " != *" $pid "* ]] && kill -0 -- "-$pid" || continue
    jsub_interrupt_own_groups "$pid"
    # Docker passes the signal on to its container's group by itself.
    grep -qz ^TINI_KILL_PROCESS_GROUP= "/proc/$pid/environ" || { kill -INT -- "-$pid" && status=0; }
  done
  return "$status"
} 2>/dev/null
