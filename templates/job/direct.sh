# shellcheck shell=bash
# What a job asks of its keeper, on a host with no scheduler. slurm.sh has the same functions.

jsub_scheduler_state() {
  local file state
  for file in "$JSUB_RUN"/queue/{ending,{ending,requeue}".${SLURM_ARRAY_TASK_ID:-0}"}; do
    [[ ! -L $file ]] || { readlink -- "$file" && return; }
    read -r state 2>/dev/null <"$file" && echo "$state" && return
  done
  echo RUNNING
}

jsub_end_time() {
  echo "${SLURM_JOB_END_TIME:-none}"
}

jsub_requeue() {
  echo REQUEUED >"$JSUB_RUN/queue/requeue.${SLURM_ARRAY_TASK_ID:-0}"
}

# Other users' jobs have the same ids, but not the same pid.
# shellcheck disable=SC2034
jsub_meeting_place() {
  address=127.0.0.1 port=$((20000 + $$ % 12000))
}
