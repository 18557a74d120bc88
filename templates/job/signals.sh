# shellcheck shell=bash
# Finds the process in a task that should receive a signal, and sends it.

jsub_runtime_names='^(starter|apptainer|singularity|appinit|sinit)' jsub_shell_names='^(ba|da|z|k|a)?sh$'
# These end with their child. A signal that they pass on may stop at a script, or reach a program twice.
jsub_wrapper_names=$jsub_runtime_names'|^(timeout|uv)$'

# Sets jsub_stat to the fields after the name of process $1: its state, parent, group, session, terminal and so on.
jsub_read_stat() {
  local line
  read -r line 2>/dev/null <"/proc/$1/stat" || return
  # shellcheck disable=SC2206
  jsub_stat=(${line##*) })
}

# Sets jsub_children, by parent.
jsub_list_processes() {
  local file line
  for file in /proc/[0-9]*/stat; do
    [[ -O $file ]] && read -r line 2>/dev/null <"$file" || continue
    line=${line##*) ? }
    jsub_children[${line%% *}]+=" ${file//[!0-9]/}"
  done
}

# A script's process has the script's name.
jsub_is_shell() {
  local name
  read -r name <"/proc/$1/comm" || return
  [[ $name =~ $jsub_shell_names || $(basename "$(readlink "/proc/$1/exe")") =~ $jsub_shell_names ]]
}

# jsub_has_in_mask PID MASKS SIGNAL_NUMBER: the masks are names from /proc, with a | between them.
jsub_has_in_mask() {
  local line lines
  # `read` would seek after each line, upon which Linux makes the text anew, with other lengths.
  mapfile -t lines <"/proc/$1/status" || return
  for line in "${lines[@]}"; do
    if [[ ${line%%:*} == @($2) ]] && ((0x${line: -8} >> ($3 - 1) & 1)); then
      return 0
    fi
  done
  return 1
}

# A program that waits for the signal in a thread, as srun does, has it blocked.
jsub_handles_signal() {
  jsub_has_in_mask "$1" 'SigCgt|SigBlk' "$jsub_number"
}

# Sets jsub_terminal_role, by pid, for the processes whose end would hang up a terminal: the `leader` of its session,
# and each `host` above that, such as tmux or an editor's server.
jsub_find_terminals() {
  local folder pid jsub_stat
  for folder in /proc/[0-9]*; do
    pid=${folder##*/}
    [[ -O $folder ]] && jsub_read_stat "$pid" && ((jsub_stat[3] == pid && jsub_stat[4] != 0)) || continue
    jsub_terminal_role[pid]=leader
    while pid=${jsub_stat[1]} && jsub_read_stat "$pid"; do jsub_terminal_role[pid]=host; done
  done
}

# Whether process $1 must outlast a program that is saving its work on a terminal. A shell with a trap does by itself.
jsub_holds_terminal() {
  case ${jsub_terminal_role[$1]} in
    leader) jsub_is_shell "$1" ;;
    host) ! jsub_is_shell "$1" || ! jsub_has_in_mask "$1" SigCgt 15 ;;
    *) return 1 ;;
  esac
}

# Whether process $1 and all under it only read another's output, as `tee` does, and would die of the signal.
jsub_is_reader() {
  local pid jsub_stat
  [[ -p /proc/$1/fd/0 ]] && jsub_read_stat "$1" && [[ ! /proc/$1/fd/0 -ef /proc/${jsub_stat[1]}/fd/0 ]] || return
  for pid in ${jsub_children[$1]}; do jsub_is_reader "$pid" || return; done
  ! jsub_handles_signal "$1"
}

# Whether process $1, or one under it, handles the signal.
jsub_has_handler() {
  local pid
  for pid in ${jsub_children[$1]}; do ! jsub_has_handler "$pid" || return 0; done
  jsub_handles_signal "$1"
}

# Succeeds if process $1 is a shell that reads the output of a program that may save, as for `$( )`. It must go on
# reading, yet not to its next command, so the pipe is held open until jsub_release_captures.
jsub_hold_capture() {
  local pid fd held
  for pid in ${jsub_children[$1]}; do
    for fd in "/proc/$1/fd"/*; do
      [[ -p $fd && ($fd -ef /proc/$pid/fd/1 || $fd -ef /proc/$pid/fd/2) ]] || continue
      # The flags of a read end finish with 0.
      grep -q '^flags:.*0$' "${fd/fd/fdinfo}" && jsub_is_shell "$1" && jsub_has_handler "$pid" || continue
      exec {held}>>"$fd" && jsub_held[$1]+=" $held"
    done
  done
  [[ -n ${jsub_held[$1]} ]]
}

# jsub_release_captures PID...
jsub_release_captures() {
  local pid held
  for pid; do
    for held in ${jsub_held[pid]}; do exec {held}>&-; done
    unset "jsub_held[$pid]"
  done
}

# jsub_has_writer READER PID...
jsub_has_writer() {
  local pid
  for pid in "${@:2}"; do [[ /proc/$pid/fd/1 -ef /proc/$1/fd/0 ]] && return; done
  return 1
}

# Prints the topmost processes under $1 that handle the signal. With `any`, prints those at the bottom instead.
# A launcher or a `tee` would die of the signal, and a shell or a container's runtime would pass it on a second time.
# A shell is preferred to a program under it only if jsub_shells_count is set. jsub_skips_srun leaves steps out.
jsub_find_receivers() {
  local pid name handles below
  for pid in ${jsub_children[$1]}; do
    read -r name 2>/dev/null <"/proc/$pid/comm" || continue
    [[ $pid != "$jsub_timer" && $name != *fuse* && ($name != srun || -z $jsub_skips_srun) ]] || continue
    handles=''
    # To xargs and make, USR1 has a meaning of its own.
    if [[ -z $2 && ! $name =~ $jsub_wrapper_names && $name != @(xargs|?(g)make) ]] && jsub_handles_signal "$pid"; then
      handles=yes
    fi
    if [[ -n $handles ]] && { [[ -n $jsub_shells_count ]] || ! jsub_is_shell "$pid"; }; then
      echo "$pid"
      continue
    fi
    below=$(jsub_find_receivers "$pid" "$2")
    if [[ -n $below ]]; then
      echo "$below"
    elif [[ -n $handles || -n $2 ]]; then
      echo "$pid"
    fi
  done
}

# jsub_signal_program TASK SIGNAL [TRIES]: if no process handles the signal, the program dies of it.
jsub_signal_program() {
  local jsub_timer=$BASHPID jsub_number=$2 jsub_children receivers tries=${3:-1}
  [[ $2 != *[!0-9]* ]] || jsub_number=$(kill -l "$2")
  while :; do
    jsub_children=()
    jsub_list_processes
    receivers=$(jsub_find_receivers "$1")
    if [[ -n $receivers ]] || ((--tries <= 0)); then
      break
    fi
    sleep 0.2
  done
  # shellcheck disable=SC2046,SC2086
  kill -n "$jsub_number" ${receivers:-$(jsub_find_receivers "$1" any)}
}
