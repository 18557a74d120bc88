# shellcheck shell=bash
# Launches, queries and signals with Slurm's commands. A job is written ID or ID;CLUSTER.
# Each scheduler_* function in this folder has a twin in ../direct, for a host with no scheduler.

need_scheduler() {
  type "$1" &>/dev/null || fail "$1 is not on PATH on the cluster" \
    "Give the line that loads Slurm, as in \`jsub config set setup 'module load slurm'\`."
}

scheduler_commands() {
  echo sbatch squeue
}

# Only jobs see the nodes' driver.
scheduler_cuda_version() {
  :
}

# Runs one of Slurm's queries with none of the user's formats and filters.
slurm_ask() (
  unset "${!SQUEUE_@}" "${!SACCT_@}" "${!SINFO_@}" "${!SPRIO_@}" SLURM_CLUSTERS
  SLURM_TIME_FORMAT=%s SLURM_BITSTR_LEN=0 exec "$@"
)

# scheduler_queue FORMAT [CLUSTER]: the user's jobs, also those that have just ended.
scheduler_queue() {
  slurm_ask squeue --noheader --all --states=all --user="$UID" --Format="$1" ${2:+"--clusters=$2"}
}

# scheduler_accounting FORMAT IDS [CLUSTER]
scheduler_accounting() {
  slurm_ask timeout 15 sacct --noheader --allocations --duplicates --parsable2 --delimiter=$'\037' --user="$UID" \
    --format="$1" --jobs="$2" ${3:+"--clusters=$3"}
}

# Prints the id and the token of each live job. A rejected one, which Slurm lists as FAILED, is not among them.
scheduler_live_runs() {
  local rows id folder
  rows=$(slurm_ask squeue --noheader --all --user="$UID" --format='%F %Z') || return
  while read -r id folder; do
    [[ $folder != */runs/* ]] || echo "$id ${folder##*/}"
  done < <(echo "$rows")
}

# slurm_run OPTION... COMMAND...: becomes a command on a compute node, once Slurm has room for it.
slurm_run() {
  leave_enclosing_job
  exec srun ${SBATCH_ACCOUNT:+"--account=$SBATCH_ACCOUNT"} ${SBATCH_PARTITION:+"--partition=$SBATCH_PARTITION"} \
    ${SBATCH_QOS:+"--qos=$SBATCH_QOS"} --export=ALL "$@"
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
  [[ $settings =~ $tasks ]] && ((BASH_REMATCH[1] < limit)) && limit=${BASH_REMATCH[1]}
  echo "$limit"
}

# scheduler_signal cancel|hold|release|requeue CLUSTER ID...
scheduler_signal() {
  local action=$1 cluster=$2 id
  shift 2
  unset "${!SCANCEL_@}" SLURM_CLUSTERS
  if [[ $action == cancel ]]; then
    scancel ${cluster:+"--clusters=$cluster"} "$@"
  else
    # A plain `hold` by an operator is one that they could not release as a user.
    for id; do scontrol ${cluster:+"--clusters=$cluster"} "${action/#hold/uhold}" "$id" || return; done
  fi
}

scheduler_cluster_name() {
  local key value
  while read -r key _ value; do [[ $key == ClusterName ]] && printf %s "$value"; done < <(slurm_ask scontrol show config)
}

scheduler_partitions() {
  slurm_ask sinfo --noheader --summarize --format='%P %a %l %D'
}
