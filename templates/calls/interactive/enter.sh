# shellcheck shell=bash
# Runs a command in a job, on the call's own streams.
# Requires: lib/enter
# Sections: status:number?

# With no terminal, only a write can tell that the caller has gone.
watch_caller() {
  trap '' PIPE
  while kill -0 "$1" && section stream; do sleep 1 >/dev/null; done
  kill -HUP "$1"
} 2>/dev/null

main() {
  local status=1 self=$BASHPID watcher
  section stream
  watch_caller "$self" 4>&- &
  watcher=$!
  enter_job 2>&4
  kill "$watcher" && wait "$watcher"
  section status
  printf %s "$status"
}
