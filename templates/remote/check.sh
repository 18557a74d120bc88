# shellcheck shell=bash
# Asks when a job would start, as it is and in each partition. Inputs: in_script, in_unset[].

most_partitions=40

main() {
  local names name
  need_scheduler sbatch
  section limits && scheduler_limits
  names=$(scheduler_partition_names) || fail "Slurm did not answer" "Running jobs go on. Try again in a while."
  mapfile -t -n "$most_partitions" names < <(printf %s "$names")
  section estimate
  scheduler_estimate "$in_script"
  for name in "${names[@]}"; do
    section "estimate $name"
    scheduler_estimate "$in_script" --partition="$name"
  done
  section offline
  scheduler_offline_nodes
  section clock
  printf '%(%s)T' -1
}
