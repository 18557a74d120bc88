# shellcheck shell=bash
# Runs steps in a running job.
# Requires: lib/enclosing_job backend/queue
# Inputs: cluster

# scheduler_state ID [CLUSTER]: prints its state and reason. Fails if Slurm did not answer.
scheduler_state() {
  local output
  output=$(slurm_ask squeue --noheader --all --states=all --jobs="$1" --format='%T %r' ${2:+"--clusters=$2"} 2>&1) ||
    [[ $output == *'Invalid job id'* ]] ||
    return
  [[ $output == *'Invalid job id'* || -z $output ]] && output=GONE
  printf '%s\n' "${output##*$'\n'}"
}

# scheduler_step JOB NODE [--pty] [--x11] COMMAND...: becomes a command that runs beside the job's tasks.
scheduler_step() {
  leave_enclosing_job
  unset "${!SRUN_@}" SLURM_{PARTITION,ACCOUNT,QOS,TIMELIMIT,LABELIO,CLUSTERS}
  # Slurm 20.02 has no --overlap, and ignores this.
  SLURM_OVERLAP=1 exec srun ${in_cluster:+"--clusters=$in_cluster"} --jobid="$1" --nodelist="$2" \
    --nodes=1 --ntasks=1 --mem=0 --mpi=none --export=ALL --chdir=/ --quiet "${@:3}"
}

scheduler_end_step() {
  kill "$1"
}
