# shellcheck shell=bash
# Reports the site's limits, and with in_node_format its nodes, or with in_queue_format everyone's jobs.

main() {
  need_scheduler sinfo
  if [[ -n $in_queue_format ]]; then
    section clock
    printf '%(%s)T' -1
    section queue
    scheduler_everyones_queue "$in_queue_format"
  else
    section limits && scheduler_limits
    section nodes
    [[ -z $in_node_format ]] || scheduler_nodes "$in_node_format"
  fi || fail "Slurm did not answer" "Running jobs go on. Try again in a while."
}
