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

enter_while_watching() {
  local status=1 self=$BASHPID watcher
  watch_caller "$self" >&3 3>&- 4>&- &
  watcher=$!
  enter_job 2>&4 3>&-
  kill "$watcher" 2>/dev/null && wait "$watcher"
  return "$status"
}

# The laptop holds back bytes that may be the start of a heading, so a heading follows each piece.
pass_on_output() {
  while [[ $(LC_ALL=C dd bs=1M count=1 2>&1 >&3) == @(0+1|1+0)* ]]; do section stream; done
}

main() {
  local status
  section stream
  { enter_while_watching | pass_on_output; } 3>&1
  status=${PIPESTATUS[0]}
  section status
  printf %s "$status"
}
