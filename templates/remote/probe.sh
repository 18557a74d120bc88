# shellcheck shell=bash
# Reports what a cluster has. Inputs: in_laptop_home, in_runtime, in_brief, in_direct.

main() {
  local tool conda runtime
  in_root=${in_root/#\~/$HOME} in_conda=${in_conda/#\~/$HOME} in_runtime=${in_runtime/#\~/$HOME}
  section home
  printf %s "$HOME"
  section account
  id -un
  [[ -d $in_laptop_home ]] || section foreign_home

  if [[ -n $in_direct ]]; then
    type sbatch &>/dev/null && section has_slurm
  elif ! type sbatch &>/dev/null && type module &>/dev/null && module load slurm &>/dev/null && type sbatch &>/dev/null; then
    section slurm_module
  fi
  # If this is the same without a login shell, queries need none.
  section tools
  type -P squeue sacct scancel scontrol rsync
  echo "$SLURM_CONF $SLURM_CONF_SERVER $SLURM_JWT"
  [[ -z $in_direct ]] || { type -P nvidia-smi; echo "$CUDA_VISIBLE_DEVICES $DOCKER_HOST ${!CONTAINER*} $XDG_DATA_HOME"; }
  section missing
  for tool in $(scheduler_commands) tar gzip grep sha256sum rsync; do type "$tool" &>/dev/null || fields "$tool"; done
  [[ -n $in_brief ]] && return 0

  section tcloud
  cat /mnt/data/.clusterconfig 2>/dev/null
  type zstd &>/dev/null && section zstd
  find_conda && section conda && printf %s "$conda"
  find_runtime "$in_runtime" && section runtime && printf %s "$runtime"
  [[ -n $in_direct ]] || type sinfo &>/dev/null || return 0
  section site
  scheduler_cluster_name
  section owner_of_root
  read -r _ tool 2>/dev/null <"$in_root/format" && printf %s "$tool"
  [[ -z $in_direct ]] || return 0
  section version
  sinfo --version
  section partitions
  scheduler_partitions
  section limits && scheduler_limits
  return 0
}
