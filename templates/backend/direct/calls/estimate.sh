# shellcheck shell=bash
# Says whether a job could start now. Nobody knows when a GPU will be free.
# Requires: backend/direct/gpu_count
# Inputs: gpus:number
# Sections: can_start_now:flag clock:number

main() {
  local gpus=() claimed=()
  scheduler_check_launch
  ((in_gpus == 0)) || list_gpus
  ! claim_gpus "$in_gpus" || section can_start_now
  section clock
  printf '%(%s)T' -1
}
