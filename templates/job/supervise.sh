# shellcheck shell=bash
# Runs a job's body, and decides how it ended.

jsub_die() {
  printf 'jsub: %s\n' "$1" >&2
  exit 1
}

# Prints the state for a body that ended with status $1, or has not ended if that is empty.
# The status alone cannot tell: a cancelled program may well exit 0. Fails if Slurm did not answer.
jsub_verdict() {
  local state
  state=$(jsub_scheduler_state)
  # A grace time begins with a TERM to the job's steps. A job that had none was not disturbed, and may finish in time.
  if [[ $state == GRACE && $1 == 0 && -z $jsub_signalled$JSUB_SIGNAL ]] && jsub_has_had_no_step; then
    state=RUNNING
  fi
  if [[ $state == GRACE ]]; then
    echo PREEMPTED
  elif [[ -n $state && $state != RUNNING ]]; then
    echo "$state"
  elif [[ -n $jsub_signalled && (-z $1 || -z $state) ]]; then
    echo UNKNOWN
  elif (($1 == 0)); then
    echo COMPLETED
  else
    echo FAILED
  fi
  [[ -n $state ]]
}

# Records the final state for status $1, and leaves it in jsub_state.
# It tries twice, since Slurm's TERM may go to every process, and kill one try.
jsub_conclude() {
  local verdict answered
  for _ in 1 2; do
    verdict=$(jsub_verdict "$1")
    answered=$?
    [[ $verdict != @(PREEMPTED|REQUEUED) || -z $JSUB_SIGNAL ]] || jsub_resume_preempted "$verdict"
    [[ -z $jsub_handed_over ]] || verdict=REQUEUED
    jsub_state=${verdict:-UNKNOWN}
    jsub_record "$jsub_state" "$1" && ((answered == 0)) && return
  done
}

# In whatever a trap calls, a bare `return` gives the status from before the trap, so these functions name theirs.
jsub_on_term() {
  jsub_signalled=yes
  [[ -z $jsub_body ]] || jsub_forward TERM "$jsub_body"
  jsub_conclude ''
}

# A run belongs to the first job that creates the link $1 to its id. A submit that failed links `owner` to `void`.
jsub_claim() {
  local id=${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID} link=$JSUB_RUN/$1 failure
  if [[ ! -L $link ]] && failure=$(ln -sT -- "$id" "$link" 2>&1) && [[ $1 == owner ]]; then
    return
  fi
  jsub_exists "$link" || jsub_die "$failure"
  [[ $(readlink -- "$link") == "$id" && ($1 == owner || $(readlink -- "$JSUB_RUN/owner") != void) ]] ||
    jsub_die "this job's submit was reported as failed, so it does not run"
}

# jsub_watch BODY: runs it for one cell, and returns its status.
jsub_watch() {
  local jsub_body jsub_status jsub_self=$BASHPID
  printf -v jsub_started '%(%s)T' -1
  jsub_signalled='' jsub_handed_over=''
  jsub_read_last_record
  [[ -z $JSUB_SIGNAL ]] || jsub_check_after_preemption
  if ((jsub_attempt > 1)); then
    printf '\n=== jsub: attempt %s ===\n' "$jsub_attempt"
    [[ $jsub_stderr == "$jsub_stdout" ]] || printf '\n=== jsub: attempt %s ===\n' "$jsub_attempt" >&2
  fi
  jsub_record_start || jsub_die "cannot write in $JSUB_RUN"
  export JSUB_TAG=${JSUB_RUN##*/}.$JSUB_CELL
  jsub_start_sampler "$jsub_self"
  jsub_start_witness TERM

  trap jsub_on_term TERM
  trap : USR1 USR2
  [[ -z $JSUB_RELAYED ]] || trap jsub_relay_signal "$JSUB_RELAYED"
  if [[ -n $JSUB_SIGNAL ]]; then
    jsub_prepare_resume
    trap jsub_resume_if_due ALRM
    [[ -z $JSUB_SIGNAL_AT ]] || jsub_guard_time_limit "$jsub_self" &>/dev/null &
  fi
  # Traps wait for a foreground command, and a KILL follows the TERM, so the body runs in the background.
  (
    trap - INT QUIT
    trap : USR1 USR2
    trap 'exit 143' TERM
    "$1"
  ) <&0 &
  jsub_body=$!
  jsub_wait "$jsub_body"
  jsub_status=$?
  jsub_finish_forwarding

  trap 'jsub_signalled=yes' TERM
  trap '' ALRM
  [[ -z $JSUB_SIGNAL ]] || jsub_resume_if_due
  # bash loses the status of a child that ends just as a signal comes.
  if [[ -n $jsub_signalled ]] && ((jsub_status == 0 || jsub_status == 255 || jsub_status < 0)); then
    jsub_status=143
  fi
  ((jsub_status == 0)) || jsub_note_limits
  jsub_conclude "$jsub_status"
  jsub_summarise "$jsub_state" "$jsub_status"
  return "$jsub_status"
}

# jsub_supervise BODY RUN_FOLDER [OFFSET [ROLE]]
# The role is `after.ID` in a job that follows another of its run. In a sweep that is queued in parts, it is `first`,
# `part` or `feeder`, and a part may have an offset to add to its indexes.
jsub_supervise() {
  export JSUB_RUN=$2
  jsub_offset=${3:-0} jsub_role=$4 jsub_slurm_id=$SLURM_JOB_ID
  if [[ -n $SLURM_ARRAY_TASK_ID ]]; then
    export JSUB_CELL=$((jsub_offset + SLURM_ARRAY_TASK_ID))
    jsub_slurm_id=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
  fi
  case $jsub_role in
    feeder) jsub_run_feeder ;;
    part) jsub_check_part ;;
    after.*) jsub_claim "owner.$jsub_role" ;;
    *) jsub_claim owner ;;
  esac
  if [[ $jsub_role == @(after.*|part) && -z $SLURM_RESTART_COUNT ]] && jsub_was_cancelled; then
    jsub_cancel_self
    exit 1
  fi
  jsub_place_logs
  if ((jsub_pack > 1)); then jsub_watch_pack "$1"; else jsub_watch "$1"; fi
  local jsub_status=$?
  [[ $jsub_role != @(first|part) ]] || jsub_feed_at_end
  exit "$jsub_status"
}
