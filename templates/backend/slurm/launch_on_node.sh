# shellcheck shell=bash
# Runs a command on a compute node.
# Requires: lib/enclosing_job

# scheduler_run OPTION... COMMAND...: becomes a command on a compute node, once Slurm can start it.
scheduler_run() {
  leave_enclosing_job
  exec srun ${SBATCH_ACCOUNT:+"--account=$SBATCH_ACCOUNT"} ${SBATCH_PARTITION:+"--partition=$SBATCH_PARTITION"} \
    ${SBATCH_QOS:+"--qos=$SBATCH_QOS"} --export=ALL "$@"
}
