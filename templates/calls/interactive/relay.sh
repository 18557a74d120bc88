# shellcheck shell=bash
# Starts the step that carries a tunnel's connections.
# Requires: lib/steps
# Inputs: port:number
# Sources: job/steps/relay

main() {
  local job node first_task gpus step
  read_entry || return 0
  section stream
  start_step jsub_relay -- "$in_port"
  jsub_wait "$step"
  return 0
}
