# shellcheck shell=bash
# Runs the far end of rsync.
# Inputs: arguments:list
# Sections: status:number?

main() {
  local status
  section stream
  # The laptop's rsync does not wait for the end of the reply to hear of a failure.
  rsync "${in_arguments[@]}" 2>&4
  status=$?
  section status
  printf %s "$status"
}
