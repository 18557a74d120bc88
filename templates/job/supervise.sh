# shellcheck shell=bash
# Runs a job's body, and records how it ended in state/task (state/task.INDEX in an array).

jsub_die() {
  printf 'jsub: %s\n' "$1" >&2
  exit 1
}

# jsub_await SECONDS PATH: waits for the path to exist, since a node may see a new file late.
jsub_await() {
  local tries=$(($1 * 5))
  until [[ -e $2 || -L $2 ]]; do
    ((tries-- > 0)) || return
    sleep 0.2 || return
  done
}

# jsub_wait PID: waits for the process and returns its status, even if signals interrupt the wait.
jsub_wait() {
  while kill -0 "$1" 2>/dev/null; do wait "$1" 2>/dev/null; done
  wait "$1"
}

# jsub_record STATE [STATUS]
jsub_record() {
  local file=$JSUB_RUN/state/task${JSUB_CELL:+.$JSUB_CELL} draft=$JSUB_RUN/state/.draft.$SLURM_JOB_ID.$JSUB_CELL
  # A resumed job saves its exports, which may be made from secrets.
  if [[ -n $JSUB_PROGRESS && $1 == @(COMPLETED|FAILED|CANCELLED|TIMEOUT) ]]; then
    rm -f -- "$JSUB_PROGRESS"/{shell.*,item.*,resumes,signalled}
  fi
  local layout='state=%s\nstatus=%s\nrestarts=%s\nid=%s\nnodes=%s\npartition=%s\n'
  layout+='started=%s\ntime=%(%s)T\nstdout=%s\nstderr=%s\n'
  # shellcheck disable=SC2059
  printf "$layout" "$1" "$2" "${SLURM_RESTART_COUNT:-0}" "$jsub_slurm_id" "$SLURM_JOB_NODELIST" "$SLURM_JOB_PARTITION" \
    "$jsub_started" -1 "$jsub_stdout" "$jsub_stderr" >"$draft" &&
    mv -f -- "$draft" "$file"
}

# Prints the state for a body that ended with status $1, or has not ended if that is empty.
# The status alone cannot tell: a cancelled program may well exit 0. Fails if Slurm did not answer.
jsub_verdict() {
  local state
  state=$(jsub_scheduler_state)
  if [[ -n $state && $state != RUNNING ]]; then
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

# Records the final state for status $1. It tries twice, since Slurm's TERM goes to every process and may kill one try.
jsub_conclude() {
  local verdict answered
  for _ in 1 2; do
    verdict=$(jsub_verdict "$1")
    answered=$?
    [[ $verdict != PREEMPTED || -z $JSUB_SIGNAL ]] || jsub_resume_if_due "$verdict"
    [[ -z $jsub_handed_over ]] || verdict=REQUEUED
    jsub_record "${verdict:-UNKNOWN}" "$1" && ((answered == 0)) && return
  done
}

jsub_on_term() {
  jsub_signalled=yes
  jsub_conclude ''
}

# Ids get recycled, so a log that is older than this run is another job's. That text moves to LOG.earlier.
jsub_back_up_old_logs() {
  local log
  for log in "$jsub_stdout" "$jsub_stderr"; do
    [[ -f $log && -s $log && $log -ot $JSUB_RUN/job.sh ]] || continue
    cp --backup=numbered -- "$log" "$log.earlier" && : >"$log"
  done
}

# A run belongs to the first job that creates the link $1 to its id. A submit that failed links `owner` to `void`.
jsub_claim() {
  local id=${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID} failure
  if failure=$(ln -sT -- "$id" "$JSUB_RUN/$1" 2>&1) && [[ $1 == owner ]]; then
    return
  fi
  [[ -L $JSUB_RUN/$1 ]] || jsub_die "$failure"
  [[ $(readlink -- "$JSUB_RUN/$1") == "$id" && $(readlink -- "$JSUB_RUN/owner") != void ]] ||
    jsub_die "this job's submit was reported as failed, so it does not run"
}

# jsub_watch BODY: runs it for one cell, and ends with its status.
jsub_watch() {
  local jsub_body jsub_status jsub_attempt=0 jsub_self=$BASHPID
  local jsub_attempts=$JSUB_RUN/attempts${JSUB_CELL:+.$JSUB_CELL}
  printf -v jsub_started '%(%s)T' -1
  jsub_signalled='' jsub_handed_over=''
  if read -r jsub_attempt 2>/dev/null <"$jsub_attempts"; then
    printf '\n=== jsub: attempt %s ===\n' "$((jsub_attempt + 1))"
    [[ $jsub_stderr == "$jsub_stdout" ]] || printf '\n=== jsub: attempt %s ===\n' "$((jsub_attempt + 1))" >&2
    rm -f -- "$JSUB_RUN/entry${JSUB_CELL:+.$JSUB_CELL}" "$JSUB_RUN/usage/${JSUB_CELL:-job}".*
  fi
  jsub_record RUNNING || jsub_die "cannot write in $JSUB_RUN"
  echo "$((jsub_attempt + 1))" >"$jsub_attempts"
  export JSUB_TAG=${JSUB_RUN##*/}.$JSUB_CELL
  jsub_start_sampler "$jsub_self"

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
    "$1"
  ) <&0 &
  jsub_body=$!
  jsub_wait "$jsub_body"
  jsub_status=$?

  trap 'jsub_signalled=yes' TERM
  trap '' ALRM
  [[ -z $JSUB_SIGNAL ]] || jsub_resume_if_due
  # bash loses the status of a child that ends just as a signal comes.
  if [[ -n $jsub_signalled ]] && ((jsub_status == 0 || jsub_status == 255 || jsub_status < 0)); then
    jsub_status=143
  fi
  jsub_conclude "$jsub_status"
  exit "$jsub_status"
}

# jsub_supervise BODY RUN_FOLDER [OFFSET [CLAIM]]
# A part of a large sweep has an offset, and a job that follows another of its run has a claim of its own.
jsub_supervise() {
  export JSUB_RUN=$2
  jsub_offset=${3:-0} jsub_slurm_id=$SLURM_JOB_ID
  if [[ -n $SLURM_ARRAY_TASK_ID ]]; then
    export JSUB_CELL=$((jsub_offset + SLURM_ARRAY_TASK_ID))
    jsub_slurm_id=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
  fi
  if [[ -n $4 ]] || ((jsub_offset > 0)); then
    jsub_claim "owner.${4:-$jsub_offset}"
  else
    jsub_claim owner
  fi
  # A cancel may have reached only the job that queued this one.
  if [[ -n $4 && (-e $2/state/cancel || -e $2/state/cancel.$JSUB_CELL) && ! -e $2/state/requeue ]]; then
    jsub_cancel_self
    exit 1
  fi
  jsub_stdout=$(readlink "/proc/$$/fd/1") jsub_stderr=$(readlink "/proc/$$/fd/2")
  jsub_back_up_old_logs
  if ((jsub_pack > 1)); then jsub_watch_pack "$1"; else jsub_watch "$1"; fi
}
