# shellcheck shell=bash
# Runs the job file's commands: setup lines in the batch shell, and the entrypoint in each task.

# Runs one command in this shell, and ends the shell if it fails. `set -e` would miss `false && x`.
jsub_run() {
  local jsub_command=$1 jsub_statuses=() jsub_status
  shift
  eval "$jsub_command"$'\n''{ jsub_statuses=("$?" "${PIPESTATUS[@]}"); } 2>/dev/null' || exit
  ((${jsub_statuses[0]:-0} == 0)) || exit "${jsub_statuses[0]}"
  # `train | tee log` has failed if train has. A writer that only lost its reader (141) has not.
  if ((${#jsub_statuses[@]} > 2 && jsub_statuses[${#jsub_statuses[@]} - 1] == 0)); then
    for jsub_status in "${jsub_statuses[@]}"; do
      ((jsub_status == 0 || jsub_status == 141)) || exit "$jsub_status"
    done
  fi
}

jsub_first_failure() {
  printf '%s' "$JSUB_RUN/failed.$SLURM_JOB_ID.${SLURM_RESTART_COUNT:-0}"
}

# One task: runs the commands in its arguments.
jsub_task() {
  local jsub_item jsub_stopping=''
  trap 'jsub_stopping=yes' TERM
  trap : USR1 USR2
  trap 'jsub_status=$?; [[ $jsub_status == 0 || -n $jsub_stopping ]] || ln -sT "$jsub_status" "$(jsub_first_failure)" 2>/dev/null' EXIT
  for jsub_item; do
    jsub_run "$jsub_item"
    [[ -z $jsub_stopping ]] || exit 143
  done
}

# jsub_launch LAUNCHER... -- COMMAND...
jsub_launch() {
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
