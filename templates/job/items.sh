# shellcheck shell=bash
# Runs the job file's commands, one item at a time.
# Requires: job/progress

# jsub_export_list NAME VALUE...: passes a list through the environment, which is private. Other users can read a
# command line, and Slurm stores srun's.
jsub_export_list() {
  local jsub_name=$1 jsub_i=0 jsub_value
  shift
  export "$jsub_name=$#"
  for jsub_value; do export "${jsub_name}_$((jsub_i++))=$jsub_value"; done
}

# Sets jsub_taking to shell code that moves the list $1 into the positional parameters. Any sh can run this.
jsub_take_list() {
  eval "jsub_left=\${$1:-0}"
  jsub_taking='' jsub_names=$1
  while [ "$jsub_left" -gt 0 ]; do
    jsub_left=$((jsub_left - 1))
    jsub_taking="\"\$$1_$jsub_left\" $jsub_taking" jsub_names="$jsub_names $1_$jsub_left"
  done
  jsub_taking="set -- $jsub_taking; unset $jsub_names"
}

# With pipefail, `train | tee log` fails if train does.
jsub_catch_failures() {
  set -o pipefail
  trap 'case $- in *e*) jsub_after_item ;; esac' ERR
}

# `set -e` would miss `false && x`, and `eval ... || exit` would turn off a `set -e` of the user's own.
jsub_after_item() {
  local status=$? added typed=$jsub_item
  ((status != 0)) || return 0
  for added in " ( trap : TERM && trap '[ \$? != 141 ] || exit 0' EXIT && ( " " ( trap '' TERM && " ' || exit )'; do
    typed=${typed//"$added"/}
  done
  [[ -e ${JSUB_PROGRESS:-/nonexistent}/signalled ]] ||
    printf 'jsub: this command ended with status %s: %s\n' "$status" "${typed// ) ) |/|}" >&2
  exit "$status"
}

# Runs the commands in its arguments. After a TERM the running one may finish, and no further one starts.
jsub_run_items() {
  jsub_items=("$@")
  jsub_take_list JSUB_ARGUMENT && eval "$jsub_taking"
  trap 'exit $(($? ? $? : 143))' TERM
  trap : USR1 USR2
  # This shell must not look like a program that handles the signal.
  [[ -z $JSUB_SIGNAL ]] || trap - "$JSUB_SIGNAL"
  [[ -z $JSUB_RELAYED ]] || trap - "$JSUB_RELAYED"
  jsub_count=0
  jsub_catch_failures
  for jsub_item in "${jsub_items[@]}"; do
    # In a preempted job's grace time, a program may have ended early and yet exited 0.
    if [[ -n ${JSUB_SIGNAL:-} && $jsub_count != 0 && -z ${SLURM_STEP_ID:-} && $(jsub_scheduler_state) == GRACE ]]; then
      exit 143
    fi
    jsub_start_item "$@"
    eval "$jsub_restore"
    eval "$jsub_item"
    jsub_after_item
  done
}
