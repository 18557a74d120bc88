# shellcheck shell=bash
# A link that falls silent hangs nothing up. This gives the job up when the laptop's lines stop coming.
# Input: in_patience, in seconds.

main() {
  local status id
  trap '' HUP PIPE
  while read -r -t "$in_patience" || ! status=$?; do :; done
  ((status > 128)) || return 0
  [[ -n $in_id ]] || { read_id "$in_token"; in_id=$id; }
  give_up_job
}
