# shellcheck shell=bash
# A link that falls silent hangs nothing up. This gives the job up when the laptop's lines stop coming,
# unless its command has ended.
# Input: in_patience, in seconds.

main() {
  local id
  trap '' HUP PIPE
  while read -r -t "$in_patience"; do :; done
  [[ ! -e $in_root/runs/$in_token/released ]] || return 0
  [[ -n $in_id ]] || { read_id "$in_token"; in_id=$id; }
  give_up_job
}
