# shellcheck shell=bash
# Asks when a job would start, as it is and in each partition.
# Requires: lib/enclosing_job backend/queue backend/limits
# Inputs: script unset:list
# Sections: limits estimate estimate_in:map offline clock:number

most_partitions=40

# estimate_start SCRIPT OPTION...: what sbatch says of a job, which it does not queue.
estimate_start() (
  leave_enclosing_job
  unset -v "${in_unset[@]}"
  printf %s "$1" | SLURM_TIME_FORMAT=%s timeout 20 sbatch --test-only "${@:2}" 2>&1
)

main() {
  local names name
  need_scheduler sbatch
  section limits && scheduler_limits
  names=$(slurm_ask sinfo --noheader --format=%R) || fail_without_answer
  mapfile -t -n "$most_partitions" names < <(printf %s "$names")
  section estimate
  estimate_start "$in_script"
  for name in "${names[@]}"; do
    section "estimate_in $name"
    estimate_start "$in_script" --partition="$name"
  done
  section offline
  slurm_ask sinfo --noheader --Node --states=down,drain,fail,maint,no_respond --format=%N
  section clock
  printf '%(%s)T' -1
}
