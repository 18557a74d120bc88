# shellcheck shell=bash
# Ends the daemons that a session has started, such as tmux or an editor's server. Without cgroups, Slurm loses sight of
# them, and would let them outlive the job.
# Requires: job/termination job/processes

# As Slurm's KillWait is by default.
jsub_seconds_for_daemons=30

# Prints the tag of the step whose first process is $1. No other process has both its id and its time of start.
jsub_print_step_tag() {
  local jsub_stat
  jsub_read_stat "$1" && echo $((jsub_stat[19] << 22 | $1))
}

# Prints the processes that have the tag $1. That is their limit on file locks, which Linux ignores and which, unlike a
# variable, a daemon neither drops nor hides.
jsub_list_started() {
  printf '%s\0' /proc/[0-9]*/limits | xargs -0 grep -l "^Max file locks  *$1 " | cut -d/ -f3
}

# jsub_terminate_daemons TAG SESSION PID...: ends these processes, and the daemons that have the tag. Those of SESSION
# have had their TERM.
jsub_terminate_daemons() {
  local pid name jsub_stat started=([$$]=yes) ssh_sessions=() daemons=()
  for pid in $(jsub_list_started "$1"); do started[pid]=yes; done
  for pid in "${!started[@]}"; do
    jsub_read_stat "$pid" && [[ $pid != "$$" && -z ${started[jsub_stat[1]]} && ${jsub_stat[3]} != "$2" ]] || continue
    read -r name <"/proc/${jsub_stat[1]}/comm"
    if [[ $name == sshd* ]]; then ssh_sessions+=("$pid"); else daemons+=("$pid"); fi
  done
  # Each passes it on by itself.
  kill -TERM "${ssh_sessions[@]}"
  jsub_terminate "${daemons[@]}" "${@:3}"
}

# jsub_terminate_step SESSION PID...: does the same in a step's first process.
jsub_terminate_step() {
  jsub_terminate_daemons "$(jsub_print_step_tag $$)" "$@"
}

# jsub_watch_daemons TASK STEP TAG: this runs as a daemon too, so it lives on only where they do.
# shellcheck disable=SC2046
jsub_watch_daemons() {
  local jsub_stat signal last=CONT
  trap '' HUP INT TERM USR1 USR2
  cd / || return
  while jsub_read_stat "$2"; do
    # They are suspended and resumed with the step.
    if [[ ${jsub_stat[0]} == T ]]; then signal=STOP; else signal=CONT; fi
    [[ $signal == "$last" ]] || kill -s "$signal" $(jsub_list_started "$3" | grep -vx "$2")
    last=$signal
    jsub_pause 1
  done
  [[ -n $(jsub_list_started "$3") ]] || return 0
  while kill -0 "$1"; do jsub_pause 1; done
  jsub_terminate_daemons "$3" '' &
  for ((SECONDS = 0; SECONDS < jsub_seconds_for_daemons; )); do
    kill -0 $! || break
    jsub_pause 0.1
  done
  kill -KILL $(jsub_list_started "$3")
}

# Whatever this step starts from now on ends with process $1, or with the step if that lasts longer.
# The step's first process is jsub_step, or else this shell.
jsub_end_daemons_with() {
  local step=${jsub_step:-$$} tag
  # An ssh session has its sshd's tag, and with no scheduler the job has one by which all of it ends.
  [[ $(ulimit -x) == unlimited ]] && tag=$(jsub_print_step_tag "$step") || return 0
  (
    set -m
    jsub_watch_daemons "$1" "$step" "$tag" </dev/null &>/dev/null &
  )
  ulimit -S -x "$tag"
}
