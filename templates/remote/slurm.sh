# shellcheck shell=bash
# All use of Slurm's commands: launch, query and signal. A job is written ID or ID;CLUSTER.

need_slurm() {
  type "$1" &>/dev/null || fail "$1 is not on PATH on the cluster" \
    "Give the line that loads Slurm, as in \`jsub config set setup 'module load slurm'\`."
}

# Runs one of Slurm's queries with none of the user's formats and filters.
slurm_ask() (
  unset "${!SQUEUE_@}" "${!SACCT_@}" "${!SINFO_@}" SLURM_CLUSTERS
  SLURM_TIME_FORMAT=%s SLURM_BITSTR_LEN=0 exec "$@"
)

# slurm_queue FORMAT [CLUSTER]: the user's jobs, also those that have just ended.
slurm_queue() {
  slurm_ask squeue --noheader --all --states=all --user="$UID" --Format="$1" ${2:+"--clusters=$2"}
}

# slurm_accounting FORMAT IDS [CLUSTER]
slurm_accounting() {
  slurm_ask timeout 15 sacct --noheader --allocations --duplicates --parsable2 --delimiter=$'\037' --user="$UID" \
    --format="$1" --jobs="$2" ${3:+"--clusters=$3"}
}

# Prints the id and the token of each live job. A rejected one, which Slurm lists as FAILED, is not among them.
slurm_live_runs() {
  local rows id folder
  rows=$(slurm_ask squeue --noheader --all --user="$UID" --format='%F %Z') || return
  while read -r id folder; do
    [[ $folder != */runs/* ]] || echo "$id ${folder##*/}"
  done <<<"$rows"
}

# slurm_run OPTION... COMMAND...: runs a command on a compute node, once Slurm has room for it.
slurm_run() {
  srun ${SBATCH_ACCOUNT:+"--account=$SBATCH_ACCOUNT"} ${SBATCH_PARTITION:+"--partition=$SBATCH_PARTITION"} \
    ${SBATCH_QOS:+"--qos=$SBATCH_QOS"} --export=ALL "$@"
}

# slurm_launch RUN_FOLDER VARIABLE...: queues the run's script without those variables. Its streams go to files.
slurm_launch() (
  local run=$1 name
  shift
  if [[ -n $SLURM_JOB_ID ]]; then
    # This shell is inside another job, whose resources and ranks must not pass to the new one.
    for name in "${!SLURM_@}" "${!SRUN_@}"; do
      [[ $name == SLURM_CONF* || $name == SLURM_JWT || $name == SLURM_CLUSTERS ]] || unset "$name"
    done
    [[ -z $JSUB_RUN ]] || unset MASTER_{ADDR,PORT} {,LOCAL_}RANK WORLD_SIZE PYTHONUSERBASE
    unset "${!JSUB_@}" "${!PMI_@}" "${!PMIX_@}" CUDA_VISIBLE_DEVICES
  fi
  unset -v "$@"
  cd -- "$run" && exec </dev/null >sbatch.out 2>sbatch.err || exit
  sbatch --parsable --chdir="$run" "$run/job.sh" "$run"
)

# Sets `id` from what sbatch printed in run folder $1. Plugins print there too, so only a whole line counts.
slurm_launched_id() {
  local line pattern='^[0-9]+(;[A-Za-z0-9_.-]+)?$'
  id=''
  [[ -r $1/sbatch.out ]] || return 0
  while IFS= read -r line; do [[ $line =~ $pattern ]] && id=$line; done <"$1/sbatch.out"
}

# slurm_signal cancel|hold|release|requeue CLUSTER ID...
slurm_signal() {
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

slurm_cluster_name() {
  local key value
  while read -r key _ value; do [[ $key == ClusterName ]] && printf %s "$value"; done < <(slurm_ask scontrol show config)
}

slurm_partitions() {
  slurm_ask sinfo --noheader --summarize --format='%P %a %l %D'
}
