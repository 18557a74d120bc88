# shellcheck shell=bash
# Notes how far a task has come, and takes it back there in a later attempt. Any sh can run these, as in a container.

# Sets jsub_background to the numbers of the earlier items whose programs still run. jsub_starters has a PID:ITEM for
# each such program so far.
jsub_find_background_items() {
  jsub_background='' jsub_starters=${jsub_starters:-}
  { jobs -pr || jobs -p; } >|"$jsub_saved.jobs" 2>/dev/null
  while IFS= read -r jsub_pid; do
    # A plain sh also lists the jobs that have ended.
    kill -0 "$jsub_pid" 2>/dev/null || continue
    case $jsub_starters in *" $jsub_pid:"*) ;; *) jsub_starters="$jsub_starters $jsub_pid:$((jsub_count - 1))" ;; esac
    jsub_starter=${jsub_starters#*" $jsub_pid:"}
    jsub_background="$jsub_background ${jsub_starter%% *}"
  done <"$jsub_saved.jobs"
}

# Adds code to jsub_restore for what the saved state must not undo, such as the variables and traps that have the pid of
# one of this attempt's programs.
jsub_keep_new_values() {
  jsub_kept=''
  if [ -n "${!:-}" ]; then
    jsub_pids="$!$(echo "$jsub_starters" | sed 's/:[0-9]*//g; s/ /|/g')"
    jsub_kept=$(set | grep -avE '^(_=|jsub_|BASH|E?UID=|GROUPS=)' | grep -aE "^[[:alnum:]_]+=.*\b($jsub_pids)\b" || :)
    ! trap | grep -wE "$jsub_pids" >/dev/null || jsub_kept="$(trap); $jsub_kept"
  fi
  # A plain sh has saved all of its variables, even this attempt's exports.
  [ -n "${BASH_VERSION:-}" ] || jsub_restore="$jsub_restore; $(export -p)
    jsub_count=$((jsub_count + 1)) jsub_starters='$jsub_starters'"
  jsub_restore="$jsub_restore; $jsub_kept"
}

# jsub_start_item ARGUMENT...: in a job that can resume, saves this task's progress, folder and shell state, and starts
# no item after the signal. In a later attempt it sets jsub_restore to shell code that restores the state.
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
