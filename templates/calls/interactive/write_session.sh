# shellcheck shell=bash
# A call needs its input for its script, so one that has a terminal runs a file. This writes it.
# Requires: lib/store
# Inputs: session text

main() {
  printf %s "$in_text" >"$in_session" || cannot_write "$in_session"
}
