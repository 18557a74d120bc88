# shellcheck shell=sh disable=SC2016
# The command line of every call. It contains nothing private, and nothing that tcsh or fish would read differently.
# Start-up files get no input; the script comes through descriptor 9 and runs only if it arrives whole.
bash --norc -c 'exec bash -lc "$0" 9<&0 </dev/null' 'set +aefuxC; read -u9 -rd "" s && [[ $s == "exit 97"* ]] && eval "${s:7}" <&9'
