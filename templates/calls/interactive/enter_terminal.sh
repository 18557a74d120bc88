# shellcheck shell=bash
# Runs a shell or a command in a job, on a terminal. in_allocation has the options of a job that is yet to start.
# Requires: lib/enter backend/x11
# Inputs: allocation:list

main() {
  local status=1
  if [[ -n ${in_allocation[*]} ]]; then
    scheduler_allocate_with_x11 "${in_allocation[@]}" || exit
  fi
  enter_job
  exit "$status"
}
