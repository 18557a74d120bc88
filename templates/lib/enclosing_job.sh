# shellcheck shell=bash
# Keeps the variables of a login or of a job from reaching a new job. Jobs use this too.

# Unsets the resources and ranks that this shell inherited from its login or from an enclosing job.
leave_enclosing_job() {
  local jsub_name
  # srun takes these as options, and would apply a login's values to the job's own steps.
  unset SLURM_{TIMELIMIT,NTASKS,NPROCS,NNODES,JOB_NUM_NODES,CPUS_PER_TASK,GRES}
  unset SLURM_{LABELIO,UNBUFFEREDIO,WAIT,WORKING_DIR,REMOTE_CWD} SLURM_STD{IN,OUT,ERR}MODE
  unset SRUN_{INPUT,OUTPUT,ERROR,CPUS_PER_TASK} "${!SLURM_NTASKS_@}" "${!SLURM_MEM_PER_@}" "${!SLURM_GPUS@}"
  [[ -n $SLURM_JOB_ID ]] || return 0
  for jsub_name in "${!SLURM_@}" "${!SRUN_@}"; do
    [[ $jsub_name == SLURM_CONF* || $jsub_name == SLURM_JWT || $jsub_name == SLURM_CLUSTERS ]] || unset "$jsub_name"
  done
  [[ -z $JSUB_RUN ]] || unset MASTER_{ADDR,PORT} {,LOCAL_}RANK WORLD_SIZE PYTHONUSERBASE
  unset "${!JSUB_@}" "${!PMI_@}" "${!PMIX_@}" CUDA_VISIBLE_DEVICES
}
