# shellcheck shell=bash
# Does to a command in a pipe what Ctrl-C does to one on a terminal.

# Signals the process group of the step whose session_name is $1. Fails if there is none.
jsub_interrupt_session() {
  local path status=1
  for path in $(printf '%s\0' /proc/[0-9]*/environ | xargs -0 grep -lzxF "session_name=$1"); do
    kill -INT -- "-${path//[!0-9]/}" && status=0
  done
  return "$status"
} 2>/dev/null
