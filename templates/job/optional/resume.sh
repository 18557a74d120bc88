# shellcheck shell=bash
# Lets a job go on past its time limit. The script sets jsub_times, JSUB_SIGNAL and jsub_grace.
# Requires: job/optional/resume_items job/optional/resume_signal job/optional/signal_option backend/job_resume

jsub_now() {
  printf -v jsub_time '%(%s)T' -1
}

jsub_fail_out_of_resumes() {
  echo "jsub: the time is up, and the job has used all $jsub_times of its resumes" >&2
  jsub_record FAILED 1
  exit 1
}

# Any attempt after the signal counts as a resume, since programs such as Lightning requeue the job themselves.
jsub_count_resume() {
  [[ -e $JSUB_PROGRESS/signalled ]] || return 0
  ((${jsub_resumes:-0} < jsub_times)) || jsub_fail_out_of_resumes
  echo "$((++jsub_resumes))" >"$JSUB_PROGRESS/resumes"
  rm -f -- "$JSUB_PROGRESS/signalled"
}

# Sets when the program gets its signal, which item it starts from, and which earlier ones were still running.
jsub_prepare_resume() {
  local end file item background margin
  export JSUB_PROGRESS=$JSUB_RUN/progress${JSUB_CELL:+.$JSUB_CELL} JSUB_FIRST_ITEM='' JSUB_SIGNAL_AT=''
  export JSUB_BACKGROUND_ITEMS=''
  mkdir -p -- "$JSUB_PROGRESS"
  read -r jsub_resumes 2>/dev/null <"$JSUB_PROGRESS/resumes"
  for file in "$JSUB_PROGRESS"/item.*; do
    read -r item background 2>/dev/null <"$file" || continue
    ((item >= ${JSUB_FIRST_ITEM:-item + 1})) || JSUB_FIRST_ITEM=$item
    [[ $JSUB_BACKGROUND_ITEMS == *" $background "* ]] || JSUB_BACKGROUND_ITEMS+=" $background "
  done
  jsub_count_resume

  for _ in {1..10}; do
    end=$(jsub_end_time) && break
    sleep 3
  done
  [[ -n $end ]] || jsub_die "Slurm did not say when this job's time ends, so it could not be resumed"
  # A job with no limit has no end.
  [[ $end != *[!0-9]* ]] || return 0
  jsub_now
  ((end - jsub_grace > jsub_time)) || jsub_die "the time limit is too short for resume's grace of $jsub_grace seconds"
  # The program gets its whole grace period, and then there must still be time to queue the job again.
  margin=$(((end - jsub_grace - jsub_time) / 8))
  ((margin < 10)) || margin=10
  JSUB_SIGNAL_AT=$((end - jsub_grace - margin))
  jsub_last_moment=$((end - (margin > 3 ? margin : 3)))
  ((jsub_last_moment > JSUB_SIGNAL_AT)) || jsub_last_moment=$((JSUB_SIGNAL_AT + 1))
}

# Runs in the background. If the program has not ended when time is nearly up, the job is requeued anyway.
jsub_guard_time_limit() {
  while jsub_now && ((jsub_time < jsub_last_moment)); do
    sleep 1
    kill -0 "$1" 2>/dev/null || return
  done
  kill -ALRM "$1"
}

# jsub_resume_preempted PREEMPTED|REQUEUED: makes the job go on, unless the scheduler has already seen to that.
jsub_resume_preempted() {
  : >"$JSUB_PROGRESS/preempted"
  if [[ $1 == PREEMPTED && -z $jsub_handed_over ]] && ! jsub_was_cancelled; then
    trap '' TERM
    jsub_outlive_preemption && jsub_handed_over=yes
  fi
}

# After a preemption, an attempt may start although the job has been cancelled meanwhile. Slurm 24.11 may even start
# one after the job has completed.
jsub_check_after_preemption() {
  local flag=$JSUB_RUN/progress${JSUB_CELL:+.$JSUB_CELL}/preempted requeue=$JSUB_RUN/state/requeue
  [[ -n $SLURM_RESTART_COUNT && -e $flag ]] || return 0
  if [[ $jsub_last_state == COMPLETED && ! -e $requeue && ! -e $requeue.$JSUB_CELL ]]; then
    echo "jsub: Slurm has started the job again after it completed, so nothing is run" >&2
    rm -f -- "$flag"
    exit 0
  elif jsub_was_cancelled; then
    rm -f -- "$flag"
    jsub_cancel_self
    exit 1
  fi
}

# Queues the job again, and ends this attempt. Returns if the job is not to go on.
jsub_resume_if_due() {
  [[ -z $jsub_handed_over ]] || return 0
  jsub_now
  [[ -z $jsub_signalled && -n $JSUB_SIGNAL_AT ]] || return 0
  [[ -e $JSUB_PROGRESS/signalled || $jsub_time -ge $JSUB_SIGNAL_AT ]] || return 0
  [[ $(jsub_scheduler_state) == ?(RUNNING) ]] || return 0
  ((${jsub_resumes:-0} < jsub_times)) || jsub_fail_out_of_resumes
  : >"$JSUB_PROGRESS/signalled"
  echo "jsub: the time is nearly up, so the job is queued again" >&2
  trap '' TERM
  # The program may have requeued itself.
  if jsub_requeue || [[ $(jsub_verdict 1) == REQUEUED ]]; then
    jsub_record REQUEUED
    # If this shell ended first, Slurm would kill a program that is still saving or, without cgroups, lose sight of it.
    if kill -0 "$jsub_body" 2>/dev/null; then
      jsub_forward TERM "$jsub_body"
      jsub_wait "$jsub_body"
      jsub_finish_forwarding
    fi
    exit 0
  fi
  echo "jsub: Slurm would not queue it" >&2
  jsub_record FAILED 1
  exit 1
}
