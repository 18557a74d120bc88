# shellcheck shell=bash
# Cancels, holds, releases or requeues jobs of one cluster.
# in_flag_files has pairs of a file under the root and its text.
# Requires: backend/queue backend/signal
# Inputs: action cluster ids:list flag_files:list

main() {
  local i output
  need_scheduler
  output=$(scheduler_signal "$in_action" "$in_cluster" "${in_ids[@]}" 2>&1) ||
    fail "could not $in_action ${in_ids[*]}: $output" "\`jsub ps\` shows the state of each job."
  for ((i = 0; i < ${#in_flag_files[@]}; i += 2)); do
    printf %s "${in_flag_files[i + 1]}" >"$in_root/${in_flag_files[i]}"
  done
  return 0
}
