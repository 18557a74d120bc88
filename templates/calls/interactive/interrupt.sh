# shellcheck shell=bash
# Passes Ctrl-C on to a session in a job.
# Requires: lib/steps
# Inputs: session_name
# Sources: job/steps/interrupt
# Sections: reached:flag

main() {
  local job node first_task gpus step
  read_entry || return 0
  start_step jsub_interrupt_session -- "$in_session_name" </dev/null
  ! jsub_wait "$step" || section reached
}
