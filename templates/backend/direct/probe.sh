# shellcheck shell=bash
# The part of the probe for a host with no scheduler.
# Sections: has_slurm:flag site

scheduler_commands() {
  echo setsid flock
}

# Prints what must be the same without a login shell, if queries are to do without one.
scheduler_environment() {
  type -P nvidia-smi
  echo "$CUDA_VISIBLE_DEVICES $DOCKER_HOST ${!CONTAINER*} $XDG_DATA_HOME"
}

scheduler_load() {
  ! type sbatch &>/dev/null || section has_slurm
}

# Hosts may share a home folder, and each would think that the other's jobs were lost.
scheduler_probe() {
  section site
  printf 'host-%s' "${HOSTNAME%%.*}"
}
