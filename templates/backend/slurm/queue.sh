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

# Runs one of Slurm's queries with none of the user's formats and filters.
slurm_ask() (
  unset "${!SQUEUE_@}" "${!SACCT_@}" "${!SINFO_@}" "${!SPRIO_@}" SLURM_CLUSTERS
  SLURM_TIME_FORMAT=%s SLURM_BITSTR_LEN=0 exec "$@"
)

# Prints the id and the token of each live job. A rejected one, which Slurm lists as FAILED, is not among them.
scheduler_live_runs() {
  local rows id folder
  rows=$(slurm_ask squeue --noheader --all --user="$UID" --format='%F %Z') || return
  while read -r id folder; do
    [[ $folder != */runs/* ]] || echo "$id ${folder##*/}"
  done < <(echo "$rows")
}

slurm_partitions() {
  slurm_ask sinfo --noheader --summarize --format='%P %a %l %D'
}

fail_without_answer() {
  fail "Slurm did not answer" "Running jobs go on. Try again in a while." no-answer
}
