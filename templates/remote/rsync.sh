# shellcheck shell=bash
# Becomes the far end of rsync. Input: in_arguments[].

main() {
  exec rsync "${in_arguments[@]}"
}
