# shellcheck shell=bash
# Runs the job file's commands: setup lines in the batch shell, and the entrypoint in each task.

# `train | tee log` has failed if train has. But a program in front of `head` only lost its reader.
jsub_before_item() {
  local stops_reading='\|&? *(head|grep( +-[A-Za-z]+)* +-[A-Za-z]*[qm])'
  if [[ $jsub_item =~ $stops_reading ]]; then set +o pipefail; else set -o pipefail; fi
  trap 'case $- in *e*) jsub_after_item ;; esac' ERR
}

# `set -e` would miss `false && x`, and `eval ... || exit` would turn off a `set -e` of the user's own.
jsub_after_item() {
  local status=$?
  ((status != 0)) || return 0
  [[ -n ${jsub_stopping:-} ]] || printf 'jsub: this command ended with status %s: %s\n' "$status" "$jsub_item" >&2
  exit "$status"
}

jsub_first_failure() {
  printf '%s' "$JSUB_RUN/failed.$SLURM_JOB_ID.${SLURM_RESTART_COUNT:-0}"
}

# One task: runs the commands in its arguments.
jsub_task() {
  jsub_items=("$@") jsub_stopping=''
  set --
  trap 'jsub_stopping=yes' TERM
  trap : USR1 USR2
  trap 'jsub_status=$?; [[ $jsub_status == 0 || -n $jsub_stopping ]] || ln -sT "$jsub_status" "$(jsub_first_failure)" 2>/dev/null' EXIT
  for jsub_item in "${jsub_items[@]}"; do
    jsub_before_item
    eval "$jsub_item"
    jsub_after_item
    [[ -z $jsub_stopping ]] || exit 143
  done
}

# jsub_launch LAUNCHER... -- COMMAND...
jsub_launch() {
  set +eu
  local jsub_launcher=() jsub_status
  while [[ $1 != -- ]]; do jsub_launcher+=("$1") && shift; done
  shift
  # Otherwise Python holds its output back, and the log lags far behind the program.
  export PYTHONUNBUFFERED=${PYTHONUNBUFFERED-1}
  # shellcheck disable=SC2016
  "${jsub_launcher[@]}" /bin/bash -c 'source "$JSUB_RUN/helpers.sh" && jsub_task "$@"' entrypoint "$@" && exit 0
  jsub_status=$?

  # srun reports the highest status, which is that of a task that it killed because another had failed.
  exit "$(readlink -- "$(jsub_first_failure)" || echo "$jsub_status")"
}
