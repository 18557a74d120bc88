# shellcheck shell=bash
# Runs functions of these scripts inside a job.
# Requires: backend/signal backend/steps
# Inputs: token cell id cluster

give_up_job() {
  scheduler_signal cancel "$in_cluster" "$in_id" && printf 0 >"$in_root/runs/$in_token/state/cancel"
} &>/dev/null

# Sets `job`, `node` and `first_task` from what the job's first task has noted.
read_entry() {
  read -r job node first_task <"$in_root/runs/$in_token/entry${in_cell:+.$in_cell}"
}

# start_step FUNCTIONS ARGUMENT...: runs the first of the named functions on the job's first node, with the options in
# step_options, and sets `step` to the pid.
start_step() {
  local functions
  read -ra functions <<<"$1"
  shift
  (scheduler_step "$job" "$node" "${step_options[@]}" /bin/bash -c "$(declare -f "${functions[@]}"); ${functions[0]}"' "$@"' jsub "$@") <&0 &
  step=$!
}

# wait_for_step: its status, however many signals come meanwhile.
wait_for_step() {
  while kill -0 "$step" 2>/dev/null; do wait "$step"; done
  wait "$step"
}
