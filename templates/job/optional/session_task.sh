# shellcheck shell=bash
# Runs one task of a `jsub run` that has several.
# Requires: job/daemons job/steps/interrupt

# jsub_finish_interrupt TASK WITNESS: Slurm has signalled all processes or, as under cgroups, only this shell. In the
# first case the witness has died. A program must not get a second signal while it saves its work.
jsub_finish_interrupt() {
  local jsub_children=() pids=("$1") members=() group i
  [[ -z $JSUB_ENGINE ]] || jsub_interrupt_session "$$-.*"
  sleep 0.2
  jsub_list_processes
  if kill -0 "$2"; then
    group=$(jsub_print_group $$)
    for ((i = 0; i < ${#pids[@]}; i++)); do
      # shellcheck disable=SC2206
      pids+=(${jsub_children[pids[i]]})
      [[ $(jsub_print_group "${pids[i]}") != "$group" ]] || members+=("${pids[i]}")
    done
    kill -INT "${members[@]}"
  elif [[ -z $jsub_has_own_srun ]]; then
    return 0
  fi
  jsub_interrupt_own_groups "$1"
} 2>/dev/null

# An engine's container outlives a task that was killed because another had failed.
jsub_end_task_containers() {
  local name=${JSUB_CONTAINER##*session_name=}
  # shellcheck disable=SC2046
  kill -KILL $(jsub_list_named ".*-${name% }" | cut -d/ -f3)
} 2>/dev/null

# After Ctrl-C this exits 0, since a failure would end the others while they save.
jsub_session_task() {
  local jsub_int_witness jsub_child jsub_status jsub_interrupted=''
  jsub_end_daemons_with $$
  # Each task signals its own container.
  [[ -z $JSUB_ENGINE ]] || JSUB_CONTAINER=${JSUB_CONTAINER/session_name=/session_name=$$-}
  (trap - INT && exec sleep infinity) &>/dev/null &
  jsub_int_witness=$!
  disown
  trap 'jsub_interrupted=yes; jsub_finish_interrupt "$jsub_child" "$jsub_int_witness"' INT
  jsub_forward_to '' jsub_task
  jsub_status=$?
  kill "$jsub_int_witness" 2>/dev/null
  [[ -n $jsub_interrupted && $jsub_status != 0 ]] || exit "$jsub_status"
  ln -sT "$jsub_status" "$(jsub_first_failure)" 2>/dev/null
  exit 0
}
