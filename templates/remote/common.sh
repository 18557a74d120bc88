# shellcheck shell=bash
# What every script has. Inputs: in_marker, in_setup[].

# Starts the reply's next section.
section() {
  printf '\036%s %s\n' "$in_marker" "$1"
}

# fail MESSAGE HINT
fail() {
  printf '\036%s error\n%s\0%s' "$in_marker" "$1" "$2"
  exit 1
}

# Prints each argument with a NUL after it.
fields() {
  (($# == 0)) || printf '%s\0' "$@"
}

prepare_shell() {
  local line
  for line in "${in_setup[@]}"; do
    eval "$line" </dev/null >&2 || fail "the profile's setup line failed: $line" "Change it with \`jsub config set setup LINE...\`."
  done
  set +aefuxC
  unset IFS CDPATH GLOBIGNORE
  unset -f cat cd ln ls mkdir mv rm stat
  shopt -s nullglob
  shopt -u failglob nocasematch
}
