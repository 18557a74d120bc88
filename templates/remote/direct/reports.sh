# shellcheck shell=bash
# The questions behind `nodes`, `check`, `why` and `ps --everyone`, on a host with no scheduler.

# In the columns that jsub asks sinfo for. CPUs count as used by the load, and GPUs if a jsub job holds them.
scheduler_nodes() (
  local gpus claimed=() line index name all='' held='' cpus load key value total available state=idle
  list_gpus
  claim_gpus "${#gpus[@]}"
  for line in "${gpus[@]}"; do
    read -r index _ _ name <<<"$line"
    name=${name#NVIDIA } all+=,gpu:${name//[!A-Za-z0-9]/_}:1
    [[ -n ${claimed[index]} ]] || held+=,${all##*,}
  done
  while read -r key value _; do
    case $key in MemTotal:) total=$((value / 1024)) ;; MemAvailable:) available=$((value / 1024)) ;; esac
  done </proc/meminfo
  cpus=$(count_cpus)
  IFS=. read -r load _ </proc/loadavg
  [[ $load == 0 && -z $held ]] || state=mixed
  printf '%s\037' "${HOSTNAME%%.*}" '' "$state" "$load/$cpus" "$total" $((total - available)) "${all#,}" "${held#,}" ''
  printf 'none\036'
)

scheduler_offline_nodes() {
  :
}

scheduler_everyones_queue() {
  fail "with no scheduler, only your own jobs are known" "\`jsub nodes\` shows which GPUs are held."
}

# In sbatch's words. Nobody knows when a GPU will be free.
scheduler_estimate() (
  local gpus=() claimed=()
  ((in_gpus == 0)) || list_gpus
  ! claim_gpus "$in_gpus" || printf 'Job to start at %(%s)T\n' -1
)

scheduler_partition_names() {
  :
}

scheduler_report_waiting() {
  [[ -f $in_root/live/$1 ]] && open_run "$in_root/runs/$1" || return
  section waiting
  (IFS=, && echo " UserId= Dependency=${job_conditions[*]}")
}
