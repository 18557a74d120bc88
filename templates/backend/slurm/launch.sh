# shellcheck shell=bash
# Queues jobs. in_unset names the variables that would override a job's options.
# Requires: lib/enclosing_job backend/queue
# Inputs: unset:list
# Sections: partitions

scheduler_check_launch() {
  need_scheduler sbatch
}

# Only jobs see the nodes' driver.
scheduler_cuda_version() {
  :
}

# scheduler_launch RUN_FOLDER OFFSET OPTION...: queues the run's script, without the variables in in_unset.
# sbatch's streams go to files.
scheduler_launch() (
  local jsub_run=$1 jsub_offset=$2
  shift 2
  leave_enclosing_job
  unset -v "${in_unset[@]}"
  cd -- "$jsub_run" && exec </dev/null >"${launch_output:-sbatch}.out" 2>"${launch_output:-sbatch}.err" || exit
  sbatch --parsable --chdir="$jsub_run" "$@" "$jsub_run/job.sh" "$jsub_run" "$jsub_offset"
)

# Prints how many tasks one array may have.
scheduler_array_limit() {
  local settings limit=1001 size='MaxArraySize *= *([1-9][0-9]*)' tasks='max_array_tasks=([1-9][0-9]*)'
  settings=$(slurm_ask scontrol show config 2>/dev/null)
  [[ $settings =~ $size ]] && limit=${BASH_REMATCH[1]}
  if [[ $settings =~ $tasks ]] && ((BASH_REMATCH[1] < limit)); then
    limit=${BASH_REMATCH[1]}
  fi
  echo "$limit"
}

# scheduler_report_rejection RUN_FOLDER: fails if a job may yet appear, as it can after a time-out.
scheduler_report_rejection() {
  section partitions
  slurm_partitions 2>/dev/null
  [[ $(<"$1/sbatch.err") != *@([Tt]imed out|Zero Bytes|Communication|Unable to contact)* ]]
}
