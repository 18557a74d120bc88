#!/bin/bash
# Runs one attempt on a machine that the task has to itself, or only prints the paths of its two logs.
# Requires: backend/direct/attempt

# main RUN ID TASK RESTARTS logs|run
main() {
  local in_root=${1%/runs/*} id=$2 claimed=() log status ending
  open_run "$1" || exit
  while ((${#claimed[@]} < job_gpus)); do claimed+=(yes); done
  describe_task "$3"
  if [[ $5 == logs ]]; then
    name_log "$job_stdout" && printf '%s\0' "$log"
    name_log "${job_stderr:-$job_stdout}" && printf '%s' "$log"
    return
  fi
  # A machine that shuts down sends TERM to every process.
  trap : TERM
  run_attempt "$3" "$4"
  end_task "$3" "${ending:-FAILED}" "status=$status"
}

main "$@"
