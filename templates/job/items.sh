# shellcheck shell=bash
# Runs the job file's commands, one item at a time.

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
  [[ -e ${JSUB_PROGRESS:-/nonexistent}/signalled ]] || printf 'jsub: this command ended with status %s: %s\n' "$status" "$jsub_item" >&2
  exit "$status"
}

# In a job that resumes: starts nothing after the signal, and notes how far this task is, with its folder and exports.
# A later attempt gets those back. Any sh can run this.
jsub_start_item() {
  [ -n "${JSUB_SIGNAL:-}" ] || return 0
  [ -z "$JSUB_SIGNAL_AT" ] || [ "$(date +%s)" -lt "$JSUB_SIGNAL_AT" ] || exit 0
  jsub_saved=$JSUB_PROGRESS/shell.${SLURM_PROCID:-0}.$jsub_count
  if [ "$jsub_count" -gt 0 ] && [ "$jsub_count" -le "${JSUB_FIRST_ITEM:-0}" ]; then
    IFS= read -r jsub_folder <"$jsub_saved.folder" && cd "$jsub_folder" || exit
    # shellcheck source=/dev/null
    [ ! -f "$jsub_saved" ] || . "$jsub_saved"
  else
    printf '%s\n' "$PWD" >|"$jsub_saved.folder"
    [ -z "${BASH_VERSION:-}" ] || { (umask 077 && : >|"$jsub_saved") && jsub_print_changed_exports >|"$jsub_saved"; }
  fi
  [ "$jsub_count" -lt "${JSUB_FIRST_ITEM:-0}" ] || echo "$jsub_count" >"$JSUB_PROGRESS/item.${SLURM_PROCID:-0}"
  jsub_count=$((jsub_count + 1))
}

# Runs the commands in its arguments. After a TERM the running one may finish, and no further one starts.
jsub_run_items() {
  jsub_items=("$@")
  set --
  trap 'exit $(($? ? $? : 143))' TERM
  trap : USR1 USR2
  # This shell must not look like a program that handles the signal.
  [[ -z $JSUB_SIGNAL ]] || trap - "$JSUB_SIGNAL"
  jsub_count=0
  for jsub_item in "${jsub_items[@]}"; do
    jsub_start_item
    jsub_before_item
    eval "$jsub_item"
    jsub_after_item
  done
}
