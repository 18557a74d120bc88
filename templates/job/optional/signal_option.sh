# shellcheck shell=bash
# For a job that has sbatch's `signal` option, and no step that Slurm would send it to.

# Passes on the signal of sbatch's `signal` option. It may come before the entrypoint has started, or set its trap.
jsub_relay_signal() {
  local task jsub_shells_count=${JSUB_RELAY_TO#program}
  if [[ $JSUB_RELAYED == @(15|?(SIG)TERM) && $(jsub_scheduler_state) != @(RUNNING|GRACE) ]]; then
    jsub_on_term
    return
  fi
  {
    until : <"$JSUB_RUN" && read -r _ _ task _ <"$JSUB_RUN/entry${JSUB_CELL:+.$JSUB_CELL}"; do sleep 0.2; done
    jsub_signal_program "$task" "$JSUB_RELAYED" 10
  } </dev/null &>/dev/null &
}
