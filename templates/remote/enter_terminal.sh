# shellcheck shell=bash
# Ends the file, in_session, that a call on a terminal runs. The terminal is on descriptors 7 to 9.

status=1
rm -f -- "$in_session"
prepare_shell
exec <&7 >&8 2>&9 7<&- 8>&- 9>&-
[[ -z ${in_allocation[*]} ]] || allocate_with_x11 || exit
enter_job
exit "$status"
