# shellcheck shell=bash
# Reports the site's limits, and with in_node_format its nodes.
# Requires: backend/queue backend/limits
# Inputs: node_format
# Sections: limits nodes

main() {
  need_scheduler sinfo
  section limits
  scheduler_limits
  section nodes
  [[ -n $in_node_format ]] || return 0
  slurm_ask sinfo --noheader --Node --Format="$in_node_format" || fail_without_answer
}
