# shellcheck shell=sh disable=SC2016
# The command line of a call on a terminal. The laptop replaces PATH with the script's path, escaped for printf %b.
# Start-up files get neither the terminal's input nor its output.
bash --norc -c 'printf -v p %b "$1"; exec bash -lc "$0" "$p" 7<&0 8>&1 9>&2 </dev/null >/dev/null 2>&1' 'source "$0"' 'PATH'
