# shellcheck shell=bash
# The last part of every call: runs the profile's setup and then `main`, and frames the reply.

exec 9<&-
section begin
{ stray=$(exec 2>&1 >&3 3>&- && prepare_shell && main); } 3>&1 4>&2
status=$?
section stderr
printf %s "$stray"
section "end $status"
