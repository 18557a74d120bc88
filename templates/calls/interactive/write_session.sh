# shellcheck shell=bash
# A call on a terminal cannot read its script from its input, so it runs a file. This writes that file.
# Requires: lib/store
# Inputs: session text

main() {
  printf %s "$in_text" >"$in_session" || cannot_write "$in_session"
}
