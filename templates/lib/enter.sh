# shellcheck shell=bash
# Runs a shell or a command in a job. If in_owned, the job ends with it.
# in_step_function is what the step runs, and in_variables are its private inputs.
# Requires: lib/steps
# Inputs: token cell id cluster step_function variables:list launcher owned:flag step_options:list

# Whether the job has ended before the step. A command may just have made it finish, and srun waits at least 2 seconds.
has_job_ended_first() {
  local key value state=RUNNING time now
  : <"$run/state" && while IFS='=' read -r key value; do
    [[ $key != @(state|time) ]] || printf -v "$key" %s "$value"
  done <"$run/state/task${in_cell:+.$in_cell}"
  printf -v now '%(%s)T' -1
  [[ $state != RUNNING && ($state != @(COMPLETED|FAILED) || $((now - time)) -ge 2) ]]
} 2>/dev/null

# Sets `status`. A hang-up ends the step, and an owned job.
enter_job() {
  local run=$in_root/runs/$in_token job node first_task gpus step lost='' record had_terminal=''
  [[ ! -t 0 ]] || had_terminal=yes
  read_entry || return
  trap 'lost=yes; scheduler_end_step "$step"; [[ -z $in_owned ]] || cancel_job' HUP TERM PIPE
  # Ctrl-C is for the step.
  trap : INT QUIT
  # Other users can read a command line, and Slurm stores srun's.
  export "${in_variables[@]}"
  start_step "$in_step_function" "${in_step_options[@]}" -- "$first_task" "$run" "$in_owned" "$in_launcher"
  jsub_wait "$step"
  status=$?
  # srun exits 0 if it gives up waiting for a step that is being killed.
  if ((status == 0)) && has_job_ended_first; then status=143; fi
  [[ -n $in_owned && -z $lost ]] || return 0
  # The hang-up may have reached only the step.
  if [[ -n $had_terminal && (! -t 0 || $status == 129) ]]; then
    cancel_job
    return
  fi
  # A command may exit 0 when it is cancelled, or its time is up.
  if ((status == 0)) && record=$(scheduler_state "$in_id" "$in_cluster"); then
    [[ $record == RUNNING* ]] || status=1
  fi
  echo "$status" >"$run/released"
  # Waits for the job's final record, since a `jsub why` may follow at once.
  for _ in {1..30}; do
    : <"$run/state" && read -r record <"$run/state/task" || break
    [[ $record == state=RUNNING ]] || break
    sleep 0.1 || break
  done
}
