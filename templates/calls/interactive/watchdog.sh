# shellcheck shell=bash
# A connection that silently drops causes no hang-up. This cancels the job when no line has come from the laptop for
# in_timeout seconds, unless its command has ended.
# Requires: lib/store lib/steps
# Inputs: token id timeout:number

main() {
  local id
  trap '' HUP PIPE
  while read -r -t "$in_timeout"; do :; done
  [[ ! -e $in_root/runs/$in_token/released ]] || return 0
  if [[ -z $in_id ]]; then
    read_id "$in_token"
    in_id=$id
  fi
  cancel_job
}
