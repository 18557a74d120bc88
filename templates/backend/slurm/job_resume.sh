# shellcheck shell=bash
# Queues a job again, or carries it on as a new one where Slurm will not requeue it.
# Requires: lib/enclosing_job

# Makes the jobs that wait for this one wait for job $1 too. Cells take turns, since each rewrites the whole list.
jsub_pass_on_dependents() {
  local waiting dependency lock=$JSUB_RUN/passing-on tries=0
  local pattern="(afterok|afterany):${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}[(_]"
  until mkdir -- "$lock" 2>/dev/null || ((++tries > 50)); do sleep 0.1; done
  while read -r waiting dependency; do
    [[ $waiting != "$1" && $dependency =~ $pattern ]] || continue
    dependency=${dependency//(unfulfilled)/}
    scontrol update JobId="$waiting" Dependency="${dependency//_\*/},${BASH_REMATCH[1]}:$1"
  done < <(
    squeue --noheader --user="$UID" --states=PENDING --format='%A %E %Z' |
      while read -r waiting dependency folder; do
        [[ ${folder##*/} == "${JSUB_RUN##*/}" ]] || echo "$waiting $dependency"
      done
  )
  rmdir -- "$lock" 2>/dev/null
}

jsub_requeue() {
  scontrol requeue "$jsub_slurm_id" 2>/dev/null || jsub_submit_successor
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
  [[ -n $id ]] || return
  scontrol release "$id"
  jsub_pass_on_dependents "$id"
  jsub_slurm_id=$id${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID} jsub_handed_over=yes
}
