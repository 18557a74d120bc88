# shellcheck shell=bash
# Runs the job file's commands, one item at a time.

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

# Sets jsub_background to the numbers of the earlier items whose programs still run. jsub_starters has a PID:ITEM for
# each such program so far. Any sh can run this.
jsub_find_background_items() {
  jsub_background='' jsub_starters=${jsub_starters:-}
  { jobs -pr || jobs -p; } >|"$jsub_saved.jobs" 2>/dev/null
  while IFS= read -r jsub_pid; do
    case $jsub_starters in *" $jsub_pid:"*) ;; *) jsub_starters="$jsub_starters $jsub_pid:$((jsub_count - 1))" ;; esac
    jsub_starter=${jsub_starters#*" $jsub_pid:"}
    jsub_background="$jsub_background ${jsub_starter%% *}"
  done <"$jsub_saved.jobs"
}

# Adds code to jsub_restore that keeps what this attempt has set anew. Any sh can run this.
jsub_keep_new_values() {
  # A plain sh has saved all of its variables, even this attempt's exports.
  [ -n "${BASH_VERSION:-}" ] || jsub_restore="$jsub_restore; $(export -p)
    jsub_count=$((jsub_count + 1)) jsub_starters='$jsub_starters'"
  [ -z "$JSUB_PID_NAMES" ] || jsub_restore="$jsub_restore; $(set | grep -aE "^($JSUB_PID_NAMES)=" || :)"
}

# jsub_start_item ARGUMENT...: in a job that can resume, saves this task's progress, folder and shell state, and starts
# no item after the signal. In a later attempt it sets jsub_restore to shell code that restores the state.
# Any sh can run this.
jsub_start_item() {
  jsub_restore=:
  [ -n "${JSUB_SIGNAL:-}" ] || return 0
  if [ -n "$JSUB_SIGNAL_AT" ] && ! [ "$(date +%s)" -lt "$JSUB_SIGNAL_AT" ]; then
    exit 0
  fi
  jsub_saved=$JSUB_PROGRESS/shell.${SLURM_PROCID:-0}.$jsub_count
  jsub_find_background_items
  if [ "$jsub_count" -gt 0 ] && [ "$jsub_count" -le "${JSUB_FIRST_ITEM:-0}" ]; then
    IFS= read -r jsub_folder <"$jsub_saved.folder" && cd "$jsub_folder" || exit
    # shellcheck disable=SC2016
    [ ! -f "$jsub_saved" ] || jsub_restore='. "$jsub_saved" 2>/dev/null || :'
    jsub_keep_new_values
  else
    printf '%s\n' "$PWD" >|"$jsub_saved.folder"
    (umask 077 && : >|"$jsub_saved")
    if [ -n "${BASH_VERSION:-}" ]; then
      jsub_print_shell_state "$@"
    else
      set && export -p
    fi >|"$jsub_saved"
  fi
  if [ "$jsub_count" -ge "${JSUB_FIRST_ITEM:-0}" ]; then
    echo "$jsub_count$jsub_background" >|"$JSUB_PROGRESS/item.${SLURM_PROCID:-0}"
  fi
  jsub_count=$((jsub_count + 1))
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
