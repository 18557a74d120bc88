# shellcheck shell=bash
# Runs functions of these scripts inside a job.
# Requires: backend/signal backend/steps
# Inputs: token cell id cluster

cancel_job() {
  scheduler_signal cancel "$in_cluster" "$in_id" && printf 0 >"$in_root/runs/$in_token/state/cancel"
} &>/dev/null

# Sets `job`, `node` and `first_task` from what the job's first task has noted.
read_entry() {
  read -r job node first_task <"$in_root/runs/$in_token/entry${in_cell:+.$in_cell}"
}

# start_step FUNCTIONS OPTION... -- ARGUMENT...: runs the first of the named functions on the job's first node, and
# sets `step` to the pid. The options are for scheduler_step, and the arguments for the function.
start_step() {
  local functions step_options=()
  read -ra functions <<<"$1"
  shift
  while [[ $1 != -- ]]; do
    step_options+=("$1")
    shift
  done
  shift
  (
    scheduler_step "$job" "$node" "${step_options[@]}" \
      /bin/bash -c "$(declare -f "${functions[@]}"); ${functions[0]}"' "$@"' jsub "$@"
  ) <&0 &
  step=$!
}

# Waits for the step and returns its status, even if signals interrupt the wait.
wait_for_step() {
  while kill -0 "$step" 2>/dev/null; do wait "$step"; done
  wait "$step"
}
