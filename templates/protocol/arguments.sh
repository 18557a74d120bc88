# shellcheck shell=bash
# The first part of every script. Its arguments are assignments, such as in_marker=1f3a.
unset s
declare -g -- "$@"
