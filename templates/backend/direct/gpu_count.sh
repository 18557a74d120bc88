# shellcheck shell=bash
# Refuses a job that needs more GPUs than the host has.
# Requires: backend/direct/gpus
# Inputs: gpus:number

scheduler_check_launch() {
  local gpus
  ((in_gpus > 0)) || return 0
  list_gpus
  ((${#gpus[@]} >= in_gpus)) ||
    fail "this job can never start: it asks for $in_gpus of the GPUs, and nvidia-smi shows ${#gpus[@]} on ${HOSTNAME%%.*}" \
      "Ask for fewer. With \`-s gres=\`, a job file's \`gres\` is left out." rejected
}
