# shellcheck shell=bash
# Reports what a cluster has.
# Requires: lib/conda backend/probe
# Inputs: laptop_home conda runtime brief:flag
# Sections: home account foreign_home:flag environment missing:list tcloud zstd:flag conda runtime owner_of_root

main() {
  local tool conda runtime
  in_root=${in_root/#\~/$HOME} in_conda=${in_conda/#\~/$HOME} in_runtime=${in_runtime/#\~/$HOME}
  section home
  printf %s "$HOME"
  section account
  id -un
  [[ -d $in_laptop_home ]] || section foreign_home

  scheduler_load
  section environment
  type -P rsync
  scheduler_environment
  section missing
  for tool in $(scheduler_commands) tar gzip grep sha256sum rsync; do type "$tool" &>/dev/null || fields "$tool"; done
  [[ -n $in_brief ]] && return 0

  section tcloud
  cat /mnt/data/.clusterconfig 2>/dev/null
  type zstd &>/dev/null && section zstd
  if find_conda; then
    section conda
    printf %s "$conda"
  fi
  if find_runtime "$in_runtime" "${in_engines[@]}"; then
    section runtime
    printf %s "$runtime"
  fi
  section owner_of_root
  read -r _ tool 2>/dev/null <"$in_root/format" && printf %s "$tool"
  scheduler_probe
  return 0
}
