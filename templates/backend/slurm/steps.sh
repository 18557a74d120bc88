# shellcheck shell=bash
# Runs steps in a running job.
# Requires: lib/enclosing_job backend/queue backend/slurm/version
# Inputs: cluster token

# scheduler_state ID [CLUSTER]: prints its state and reason. Fails if Slurm did not answer.
scheduler_state() {
  local output
  output=$(slurm_ask_on "$2" squeue --noheader --all --states=all --jobs="$1" --format='%T %r' 2>&1) ||
    [[ $output == *'Invalid job id'* ]] ||
    return
  [[ $output == *'Invalid job id'* || -z $output ]] && output=GONE
  printf '%s\n' "${output##*$'\n'}"
}

# All interactive steps of a job have one id, so a node refuses one that was made in the same second as the last.
avoid_replayed_credential() {
  local mark=$in_root/runs/$in_token/last-step last now
  printf -v now '%(%s)T' -1
  ! read -r last <"$mark" || ((now - last > 3)) || sleep 1
  printf '%(%s)T\n' -1 >"$mark"
} 2>/dev/null

# scheduler_step JOB NODE GPUS [--pty] [--x11] COMMAND...: becomes a command that runs beside the job's tasks.
# GPUS is the node's share, if the job asked for a number of GPUs in all.
scheduler_step() {
  local cluster=(${in_cluster:+"--clusters=$in_cluster"}) sharing=(--mem=0 ${3:+"--gpus=$3"})
  leave_enclosing_job
  unset "${!SRUN_@}" SLURM_{PARTITION,ACCOUNT,QOS,TIMELIMIT,LABELIO,CLUSTERS}
  if jsub_slurm_is_from 2311; then
    sharing=(--external-launcher)
  elif ! jsub_slurm_is_from 2205; then
    # Steps cannot share GPUs yet. An interactive step sees them and holds nothing, but a job can have only one.
    sharing=(--mem=0 --gres=none)
    if jsub_slurm_is_from 2011 &&
      [[ $(slurm_ask_on "$in_cluster" squeue --noheader --steps --jobs="$1" --format=%i) != *.interactive* ]]; then
      sharing=(--interactive)
      avoid_replayed_credential
    fi
  fi
  # Slurm 20.02 has no --overlap, and ignores this.
  SLURM_OVERLAP=1 exec srun "${cluster[@]}" --jobid="$1" --nodelist="$2" --nodes=1 --ntasks=1 "${sharing[@]}" \
    --mpi=none --export=ALL --chdir=/ --quiet "${@:4}"
}

scheduler_end_step() {
  kill "$1"
}
