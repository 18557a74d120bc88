# shellcheck shell=bash
# Without cgroups, Slurm loses sight of a daemon, such as an editor's server, and would let it outlive the job.

# Prints the processes that have the tag $1. That is their limit on file locks, which Linux ignores and which, unlike a
# variable, a daemon neither drops nor hides.
jsub_list_started() {
  printf '%s\0' /proc/[0-9]*/limits | xargs -0 grep -l "^Max file locks  *$1 " | cut -d/ -f3
}

# jsub_watch_daemons TASK STEP TAG: this runs as a daemon too, so it lives on only where they do.
jsub_watch_daemons() {
  local line signal last=CONT
  trap '' HUP INT TERM USR1 USR2
  cd / || return
  while read -r line <"/proc/$2/stat"; do
    # They are suspended and resumed with the step.
    if [[ ${line##*) } == T* ]]; then signal=STOP; else signal=CONT; fi
    # shellcheck disable=SC2046
    [[ $signal == "$last" ]] || kill -s "$signal" $(jsub_list_started "$3" | grep -vx "$2")
    last=$signal
    jsub_pause 1
  done
  [[ -n $(jsub_list_started "$3") ]] || return 0
  while kill -0 "$1"; do jsub_pause 1; done
  # shellcheck disable=SC2046
  kill -KILL $(jsub_list_started "$3")
}

# Whatever this step starts from now on ends with process $1, or with the step if that lasts longer.
# The step's first process is jsub_step, or else this shell.
jsub_end_daemons_with() {
  local tag=$((1 << 30 | RANDOM << 15 | RANDOM))
  # An ssh session has its sshd's tag, and with no scheduler the job has one by which all of it ends.
  [[ $(ulimit -x) == unlimited ]] || return 0
  (
    set -m
    jsub_watch_daemons "$1" "${jsub_step:-$$}" "$tag" </dev/null &>/dev/null &
  )
  ulimit -S -x "$tag"
}
