# shellcheck shell=bash
# Jobs use this too.

# If this shell is inside a job, drops that job's resources and ranks, which must not pass to a new one.
leave_enclosing_job() {
  local jsub_name
  [[ -n $SLURM_JOB_ID ]] || return 0
  for jsub_name in "${!SLURM_@}" "${!SRUN_@}"; do
    [[ $jsub_name == SLURM_CONF* || $jsub_name == SLURM_JWT || $jsub_name == SLURM_CLUSTERS ]] || unset "$jsub_name"
  done
  [[ -z $JSUB_RUN ]] || unset MASTER_{ADDR,PORT} {,LOCAL_}RANK WORLD_SIZE PYTHONUSERBASE
  unset "${!JSUB_@}" "${!PMI_@}" "${!PMIX_@}" CUDA_VISIBLE_DEVICES
}
