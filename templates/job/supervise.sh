# shellcheck shell=bash
# Runs a job's body, and records how it ended in state/task (state/task.INDEX in an array).

jsub_die() {
  printf 'jsub: %s\n' "$1" >&2
  exit 1
}

# jsub_await SECONDS PATH: a node may see a new file late.
jsub_await() {
  local tries=$(($1 * 5))
  until [[ -e $2 || -L $2 ]]; do ((tries-- > 0)) && sleep 0.2 || return; done
}

# jsub_record STATE [STATUS]
jsub_record() {
  local file=$JSUB_RUN/state/task${SLURM_ARRAY_TASK_ID:+.$SLURM_ARRAY_TASK_ID} draft=$JSUB_RUN/state/.draft.$SLURM_JOB_ID
  printf 'state=%s\nstatus=%s\nrestarts=%s\nid=%s\nnodes=%s\npartition=%s\nstarted=%s\ntime=%(%s)T\nstdout=%s\nstderr=%s\n' \
    "$1" "$2" "${SLURM_RESTART_COUNT:-0}" "$SLURM_JOB_ID" "$SLURM_JOB_NODELIST" "$SLURM_JOB_PARTITION" \
    "$jsub_started" -1 "$jsub_stdout" "$jsub_stderr" >"$draft" && mv -f -- "$draft" "$file"
}

# Prints the state for a body that ended with status $1, or has not ended if that is empty.
# The status alone cannot tell: a cancelled program may well exit 0. Fails if Slurm did not answer.
jsub_verdict() {
  local row state reason preempted restarts
  unset "${!SQUEUE_@}"
  while IFS= read -r row; do
    [[ $row == "$SLURM_JOB_ID|"* ]] && IFS='|' read -r _ state reason preempted restarts <<<"$row"
  done < <(timeout 5 squeue --noheader --states=all --jobs="$SLURM_JOB_ID" \
    --Format='JobID:0|,State:0|,Reason:0|,PreemptTime:0|,RestartCnt:0' 2>/dev/null)

  if ((restarts > ${SLURM_RESTART_COUNT:-0})); then
    echo REQUEUED
  elif [[ $state == COMPLETING ]]; then
    case $reason,$preempted in
      TimeLimit,*) echo TIMEOUT ;;
      NodeDown,*) echo NODE_FAIL ;;
      *,[0-9]*) echo PREEMPTED ;;
      *) echo CANCELLED ;;
    esac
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

# Records the verdict for status $1. Slurm's TERM goes to every process of the job, so it may hit the first try.
jsub_conclude() {
  local verdict answered
  for _ in 1 2; do
    verdict=$(jsub_verdict "$1")
    answered=$?
    jsub_record "${verdict:-UNKNOWN}" "$1" && ((answered == 0)) && return
  done
}

# A run belongs to the first job that links its id, unless a submit that lost track has voided it.
jsub_claim() {
  local id=${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID} failure
  failure=$(ln -sT -- "$id" "$JSUB_RUN/owner" 2>&1) && return
  [[ -L $JSUB_RUN/owner ]] || jsub_die "$failure"
  [[ $(readlink -- "$JSUB_RUN/owner") == "$id" ]] || jsub_die "this job's submit was reported as failed, so it does not run"
}

# jsub_supervise RUN_FOLDER BODY
jsub_supervise() {
  export JSUB_RUN=$1
  local body status
  jsub_claim
  printf -v jsub_started '%(%s)T' -1
  jsub_stdout=$(readlink "/proc/$$/fd/1") jsub_stderr=$(readlink "/proc/$$/fd/2") jsub_signalled=''
  jsub_record RUNNING || jsub_die "cannot write in $JSUB_RUN"
  if ((${SLURM_RESTART_COUNT:-0} > 0)); then
    printf '\n=== jsub: attempt %s of job %s ===\n' "$((SLURM_RESTART_COUNT + 1))" "$SLURM_JOB_ID"
  fi

  # Traps wait for a foreground command, and a KILL follows the TERM, so the body runs in the background.
  trap 'jsub_signalled=yes; jsub_conclude ""' TERM
  trap : USR1 USR2
  (
    trap - INT QUIT
    trap : USR1 USR2
    "$2"
  ) <&0 &
  body=$!
  while kill -0 "$body" 2>/dev/null; do wait "$body" 2>/dev/null; done
  wait "$body"
  status=$?

  trap 'jsub_signalled=yes' TERM
  [[ -n $jsub_signalled ]] && ((status == 0)) && status=143
  jsub_conclude "$status"
  exit "$status"
}
