# shellcheck shell=sh disable=SC2016
# What any login shell can run to print the variables that sshd gave it, before its start-up files changed them.
sh -c 'printf "\036environment "; base64 -w0 /proc/$PPID/environ; echo'
