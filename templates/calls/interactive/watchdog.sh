# shellcheck shell=bash
# A link that falls silent hangs nothing up. This gives the job up when no line has come from the laptop for
# in_timeout seconds, unless its command has ended.
# Requires: lib/store lib/steps
# Inputs: token id timeout:number

main() {
  local id
  trap '' HUP PIPE
  while read -r -t "$in_timeout"; do :; done
  [[ ! -e $in_root/runs/$in_token/released ]] || return 0
  [[ -n $in_id ]] || { read_id "$in_token"; in_id=$id; }
  give_up_job
}
