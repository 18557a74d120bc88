# shellcheck shell=bash disable=SC2016,SC2028
# Logs in a second time, as sshd would, and has bash trace every command of the start-up files and the setup.

print_hash_of_variables() {
  env -0 | grep -zvE '^(_|SHLVL|OLDPWD|CDPATH|GLOBIGNORE|PS4|BASH_XTRACEFD|jsub_trace[a-z]*)=' | LC_ALL=C sort -z |
    sha256sum
}

# Prints what the traced shell runs once it has logged in.
print_traced_script() {
  local line
  echo 'set +aefuC; unset jsub_traced'
  for line in "${in_setup[@]}"; do printf 'jsub_traced=%q; eval "$jsub_traced"\n' "$line"; done
  echo ': jsub_traced_all; set +x'
  declare -f print_hash_of_variables
  echo 'printf "\036%s jsub_trace_ends\n" "$(print_hash_of_variables)" >&8'
}

# trace_login ENVIRONMENT: that is in base64. The variables and the setup may be secret, so no command line has them.
trace_login() {
  local trace=/proc/$BASHPID/fd/8
  local format=$'\036${BASH_SOURCE-}\037${BASH_SOURCE[*]-}\037${FUNCNAME[*]-}\037$PWD\037$BASH_COMMAND\037'
  local log_in='exec bash --norc -c '\''BASH_XTRACEFD=8 exec bash -xlc "eval \"\$jsub_traced\"" 8>"$jsub_trace"'\'
  local start='while IFS= read -r -d "" entry; do export "$entry"; done; cd || exit
    [[ $SHELL != */bash ]] || BASH_XTRACEFD=8 exec "$SHELL" -xc "$0" </dev/null
    exec "$SHELL" -c "$0" </dev/null'
  exec 8>&1 &>/dev/null
  {
    echo "$1" | base64 --decode
    printf '%s\0' "PS4=$format" "jsub_trace=$trace" "jsub_traced=$(print_traced_script)"
  } | (exec -c "$BASH" --norc -c "$start" "$log_in")
  printf '\036 jsub_trace_ends\n' >&8
}

# print_login_trace ENVIRONMENT: prints a line for each command, and then one that starts with the hash of the login's
# variables. A command's fields are its file, all the files and the functions that are running, its folder, and its
# text as written and as run. This does not wait for what the login has left in the background.
print_login_trace() {
  LC_ALL=C sed '/ jsub_trace_ends$/q; 5000q' < <(trace_login "$1") | tr '\n\036' ' \n'
}
