# shellcheck shell=bash
# Reports what a cluster has. Inputs: in_laptop_home, in_runtime, in_brief.

main() {
  local tool conda runtime
  in_root=${in_root/#\~/$HOME} in_conda=${in_conda/#\~/$HOME} in_runtime=${in_runtime/#\~/$HOME}
  section home
  printf %s "$HOME"
  section account
  id -un
  [[ -d $in_laptop_home ]] || section foreign_home

  if ! type sbatch &>/dev/null && type module &>/dev/null && module load slurm &>/dev/null && type sbatch &>/dev/null; then
    section slurm_module
  fi
  # If this is the same without a login shell, queries need none.
  section tools
  type -P squeue sacct scancel scontrol rsync
  echo "$SLURM_CONF $SLURM_CONF_SERVER $SLURM_JWT"
  section missing
  for tool in sbatch squeue tar gzip sha256sum rsync; do type "$tool" &>/dev/null || fields "$tool"; done
  [[ -n $in_brief ]] && return 0

  section tcloud
  cat /mnt/data/.clusterconfig 2>/dev/null
  type zstd &>/dev/null && section zstd
  find_conda && section conda && printf %s "$conda"
  find_runtime "$in_runtime" && section runtime && printf %s "$runtime"
  type sinfo &>/dev/null || return 0
  section site
  slurm_cluster_name
  section owner_of_root
  read -r _ tool 2>/dev/null <"$in_root/format" && printf %s "$tool"
  section version
  sinfo --version
  section partitions
  slurm_partitions
  report_limits
  return 0
}
