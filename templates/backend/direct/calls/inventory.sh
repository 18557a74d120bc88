# shellcheck shell=bash
# Reports the host's CPUs, memory and GPUs. A GPU counts as used if a jsub job has it.
# Requires: backend/direct/gpus
# Sections: host cpus:number load:number total_kib:number available_kib:number free_gpus:list used_gpus:list

main() {
  local gpus claimed=() line index name key value
  section host
  printf %s "${HOSTNAME%%.*}"
  section cpus
  count_cpus
  section load
  IFS=. read -r value _ </proc/loadavg && echo "$value"
  while read -r key value _; do
    case $key in
      MemTotal:) section total_kib && echo "$value" ;;
      MemAvailable:) section available_kib && echo "$value" ;;
    esac
  done </proc/meminfo
  list_gpus
  claim_gpus "${#gpus[@]}"
  for line in "${gpus[@]}"; do
    read -r index _ _ name <<<"$line"
    if [[ -n ${claimed[index]} ]]; then section free_gpus; else section used_gpus; fi
    fields "$name"
  done
}
