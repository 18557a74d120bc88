# shellcheck shell=bash
# Writes the file of a call on a terminal.
# Requires: lib/session_file

main() {
  write_session_file
}
