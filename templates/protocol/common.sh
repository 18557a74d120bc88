# shellcheck shell=bash
# What every call has. The laptop takes these inputs from the profile; `engines` are Docker and its like.
# Inputs: root user_folder site setup:list engines:list

# Starts the reply's next section.
section() {
  printf '\036%s %s\n' "$in_marker" "$1"
}

# fail MESSAGE HINT [CODE]: the code is one of those that `--json` reports.
fail() {
  printf '\036%s error\n%s\0%s\0%s' "$in_marker" "$1" "$2" "$3"
  exit 1
}

# Prints each argument with a NUL after it.
fields() {
  (($# == 0)) || printf '%s\0' "$@"
}

# Ends the script if path $1 cannot be read, unless that is because there is no such thing.
check_readable() {
  local output
  if output=$(LC_ALL=C stat -L -- "$1" 2>&1); then
    [[ -r $1 ]] && return
    output='Permission denied'
  fi
  if [[ $output != *@(No such file or directory|Not a directory) ]]; then
    fail "cannot read $1: ${output##*: }" "Check it on the cluster."
  fi
}

# run_in_batches COMMAND... -- PATH...: runs the command on as many paths at a time as fit a command line anywhere.
run_in_batches() {
  local command=() batch=() size=0 path status=0
  while [[ $1 != -- ]]; do command+=("$1") && shift; done
  shift
  for path; do
    batch+=("$path")
    (((size += ${#path} + 9) > 30000)) || continue
    "${command[@]}" -- "${batch[@]}" || status=$?
    batch=() size=0
  done
  if ((size > 0)); then
    "${command[@]}" -- "${batch[@]}" || status=$?
  fi
  return "$status"
}

prepare_shell() {
  local line
  # The waiting shell has run the setup already.
  [[ -z ${jsub_is_set_up:-} ]] || in_setup=()
  for line in "${in_setup[@]}"; do
    eval "$line" </dev/null >&2 ||
      fail "the profile's setup line failed: $line" "Change it with \`jsub config set setup LINE...\`."
  done
  set +aefuxC
  unset IFS CDPATH GLOBIGNORE
  unset -f cat cd ln ls mkdir mv rm stat
  shopt -s nullglob
  shopt -u failglob nocasematch
}
