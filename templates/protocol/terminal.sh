# shellcheck shell=bash
# The last part of the file that a call on a terminal runs. The terminal is on descriptors 7 to 9.

rm -f -- "${BASH_SOURCE[0]}"
prepare_shell
exec <&7 >&8 2>&9 7<&- 8>&- 9>&-
main
