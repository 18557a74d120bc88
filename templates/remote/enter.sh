# shellcheck shell=bash disable=SC2034
# Runs a shell or a command in a job. If in_owned, the job ends with it.
# Inputs: in_command, in_launcher, in_owned, in_step_options[].

# Sets `status`. A hang-up ends the step, and an owned job.
enter_job() {
  local run=$in_root/runs/$in_token job node first_task step step_options=("${in_step_options[@]}") lost='' record
  local had_terminal=''
  [[ ! -t 0 ]] || had_terminal=yes
  read_entry || return
  trap 'lost=yes; scheduler_end_step "$step"; [[ -z $in_owned ]] || give_up_job' HUP TERM PIPE
  # Ctrl-C is for the step.
  trap : INT QUIT
  # Other users can read a command line, and Slurm stores srun's.
  export guest_command=$in_command
  start_step 'jsub_be_guest jsub_adopt_task' "$first_task" "$run" "$in_owned" "$in_launcher"
  wait_for_step
  status=$?
  [[ -n $in_owned && -z $lost ]] || return 0
  # The hang-up may have reached only the step.
  [[ -z $had_terminal || (-t 0 && $status != 129) ]] || { give_up_job; return; }
  # A command may exit 0 when it is cancelled, or its time is up.
  ((status != 0)) || ! record=$(scheduler_state "$in_id" "$in_cluster") || [[ $record == RUNNING* ]] || status=1
  echo "$status" >"$run/released"
  # A `jsub why` may follow at once.
  for _ in {1..30}; do read -r record <"$run/state/task" && [[ $record == state=RUNNING ]] && sleep 0.1 || break; done
}

# With no terminal, only a write can tell that the caller has gone.
watch_caller() {
  trap '' PIPE
  while kill -0 "$1" && section stream; do sleep 1 >/dev/null; done
  kill -HUP "$1"
} 2>/dev/null

main() {
  local status=1 self=$BASHPID watcher
  section stream
  watch_caller "$self" 4>&- &
  watcher=$!
  enter_job 2>&4
  kill "$watcher" && wait "$watcher"
  section status
  printf %s "$status"
}
