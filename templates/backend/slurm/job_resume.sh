# shellcheck shell=bash
# Queues a job again, or carries it on as a new one where Slurm will not requeue it.
# Requires: lib/enclosing_job backend/job_dependents

jsub_requeue() {
  local signal own_id=$jsub_slurm_id
  scontrol requeue "$own_id" 2>/dev/null && return 0
  jsub_submit_successor || return 1
  # A requeue would have sent these to the steps that still run.
  for signal in CONT TERM; do scancel --signal="$signal" "$own_id" 2>/dev/null; done
  return 0
}

# Slurm 24.11 takes a job that was requeued in its grace time for preempted at its next end too, so a new job is best.
# A task of an array must keep its id though, or the jobs that wait for the array would take it for failed.
jsub_outlive_preemption() {
  if [[ -n $SLURM_ARRAY_TASK_ID ]]; then
    scontrol requeue "$jsub_slurm_id" 2>/dev/null || jsub_submit_successor
    return $?
  fi
  # Slurm must not requeue it as well.
  scontrol update JobId="$SLURM_JOB_ID" Requeue=0 2>/dev/null
  jsub_submit_successor && return 0
  scontrol update JobId="$SLURM_JOB_ID" Requeue=1 2>/dev/null
  scontrol requeue "$jsub_slurm_id"
}

# Where a job may not requeue itself, it submits one to follow it.
jsub_submit_successor() {
  local id
  id=$(
    set -- --parsable --chdir="$JSUB_RUN" --dependency="afterany:$SLURM_JOB_ID" --begin=now \
      --output="${jsub_stdout//%/%%}" --error="${jsub_stderr//%/%%}" \
      ${SLURM_ARRAY_TASK_ID:+"--array=$SLURM_ARRAY_TASK_ID"} \
      "$JSUB_RUN/job.sh" "$JSUB_RUN" "$jsub_offset" "after.$SLURM_JOB_ID"
    leave_enclosing_job
    sbatch "$@" | while read -r line; do
      [[ ! $line =~ ^([0-9]+)(\;|$) ]] || echo "${BASH_REMATCH[1]}"
    done
  )
  [[ -n $id ]] || return 1
  scontrol release "$id"
  jsub_pass_on_dependents "$id"
  jsub_slurm_id=$id${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID} jsub_handed_over=yes
}
