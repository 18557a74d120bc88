# shellcheck shell=bash
# Refuses a job that needs more GPUs than the host has.
# Requires: backend/direct/gpus
# Inputs: gpus:number

scheduler_check_launch() {
  local gpus
  ((in_gpus > 0)) || return 0
  list_gpus
  if ((${#gpus[@]} < in_gpus)); then
    local shown="nvidia-smi shows ${#gpus[@]} on ${HOSTNAME%%.*}"
    fail "this job can never start: it asks for $in_gpus of the GPUs, and $shown" \
      "Ask for fewer. With \`-s gres=\`, a job file's \`gres\` is left out." rejected
  fi
}
