# shellcheck shell=bash
# The questions behind `nodes`, `check`, `why` and `ps --everyone`.

scheduler_nodes() {
  slurm_ask sinfo --noheader --Node --Format="$1"
}

scheduler_offline_nodes() {
  slurm_ask sinfo --noheader --Node --states=down,drain,fail,maint,no_respond --format=%N
}

scheduler_everyones_queue() {
  slurm_ask squeue --noheader --Format="$1"
}

# scheduler_estimate SCRIPT OPTION...: what sbatch says of a job, which it does not queue.
scheduler_estimate() (
  leave_enclosing_job
  unset -v "${in_unset[@]}"
  printf %s "$1" | SLURM_TIME_FORMAT=%s timeout 20 sbatch --test-only "${@:2}" 2>&1
)

scheduler_partition_names() {
  slurm_ask sinfo --noheader --format=%R
}

# scheduler_report_waiting ID_OR_TOKEN [CLUSTER]: what Slurm knows of one waiting task of that job. Fails if it has none.
scheduler_report_waiting() {
  local cluster=(${2:+"--clusters=$2"}) id job task partition folder
  while read -r id job task partition folder; do
    [[ $job == "$1" || ${folder##*/} == "$1" ]] || continue
    [[ -z $in_cell || $task == "$in_cell" || ${task//[0-9]/} ]] && break
  done < <(slurm_ask squeue --noheader --all --user="$UID" --states=PENDING --format='%A %F %K %P %Z' "${cluster[@]}")
  [[ -n $id ]] || return
  section waiting
  slurm_ask scontrol --oneliner "${cluster[@]}" show job "$id" | while IFS= read -r job; do [[ $job != "JobId=$id "* ]] || printf '%s\n' "$job"; done
  section rivals
  slurm_ask squeue --noheader --all --partition="$partition" --states=PENDING --format='%Q %A %r' "${cluster[@]}"
  section factors
  slurm_ask timeout 10 sprio --noheader --jobs="$id" --format='%A %F %J %P %Q' "${cluster[@]}"
  section shares
  slurm_ask timeout 10 sshare --noheader --parsable2 --Users --format=Account,FairShare "${cluster[@]}"
  return 0
} 2>/dev/null
