# shellcheck shell=bash
# Asks Slurm about jobs. A job is written ID or ID;CLUSTER.
# Each backend's folder defines the same scheduler_* functions, in files of the same names.

scheduler_name=Slurm

# need_scheduler [COMMAND]
need_scheduler() {
  set -- "${1:-squeue}"
  type "$1" &>/dev/null || fail "$1 is not on PATH on the cluster" \
    "Give the line that loads Slurm, as in \`jsub config set setup 'module load slurm'\`."
}

# Becomes one of Slurm's queries, with none of the user's formats and filters.
slurm_exec_query() {
  unset "${!SQUEUE_@}" "${!SACCT_@}" "${!SINFO_@}" "${!SPRIO_@}"
  SLURM_TIME_FORMAT=%s SLURM_BITSTR_LEN=0 exec "$@"
}

# Runs such a query. Like sbatch, it heeds SLURM_CLUSTERS.
slurm_ask() (
  slurm_exec_query "$@"
)

# slurm_ask_on CLUSTER COMMAND...: asks about jobs of that cluster. With no name, it is the login node's own.
slurm_ask_on() (
  unset SLURM_CLUSTERS
  slurm_exec_query "${@:2}" ${1:+"--clusters=$1"}
)

# Prints the clusters in list $1, one on each line.
slurm_list_clusters() {
  if [[ ,$1, == *,all,* ]]; then
    sacctmgr --noheader --parsable2 show clusters format=Cluster,ControlPort | grep -v '|0*$' | cut -d '|' -f 1
  else
    printf '%s\n' "${1//,/$'\n'}"
  fi
}

# Prints the clusters that a new job may go to. An empty line is the login node's own.
scheduler_clusters() {
  slurm_list_clusters "$SLURM_CLUSTERS"
}

# Prints each cluster that may have a job of a recent run.
slurm_clusters_in_use() {
  local runs=("$in_root"/recent/*) names
  runs=("${runs[@]##*/}")
  names=$(
    cd -- "$in_root/runs" &&
      run_in_batches grep -hsE '^([0-9]+;|#SBATCH --clusters=)[[:alnum:]_.,-]+$' -- \
        "${runs[@]/%//state/id}" "${runs[@]/%//job.sh}" | tr ';' = | cut -d = -f 2
  )
  slurm_list_clusters ",$SLURM_CLUSTERS,${names//$'\n'/,}" | cat - <(echo) | sort -u
}

# Prints the id and the token of each live job. A rejected one, which Slurm lists as FAILED, is not among them.
scheduler_live_runs() {
  local cluster rows id folder status=0
  while read -r cluster; do
    rows=$(slurm_ask_on "$cluster" squeue --noheader --all --user="$UID" --format='%F %Z' </dev/null) || status=1
    while read -r id folder; do
      [[ $folder != */runs/* ]] || echo "$id${cluster:+;$cluster} ${folder##*/}"
    done < <(echo "$rows")
  done < <(slurm_clusters_in_use)
  return "$status"
}

slurm_partitions() {
  slurm_ask sinfo --noheader --summarize --format='%P %a %l %D'
}

fail_without_answer() {
  fail "Slurm did not answer" "Running jobs go on. Try again in a while." no-answer
}
