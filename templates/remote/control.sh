# shellcheck shell=bash
# Cancels, holds, releases or requeues jobs of one cluster.
# Inputs: in_action, in_cluster, in_ids[], in_marks[] (pairs of a file under the root and its text).

main() {
  local i said
  need_scheduler scontrol
  said=$(scheduler_signal "$in_action" "$in_cluster" "${in_ids[@]}" 2>&1) ||
    fail "could not $in_action ${in_ids[*]}: $said" "\`jsub ps\` shows the state of each job."
  for ((i = 0; i < ${#in_marks[@]}; i += 2)); do printf %s "${in_marks[i + 1]}" >"$in_root/${in_marks[i]}"; done
  return 0
}
