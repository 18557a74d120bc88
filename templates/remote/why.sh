# shellcheck shell=bash
# Reports a job's state, and whatever may explain it. Input: in_cell.

most_logs=12 log_bytes=131072

# report_logs TOKEN STATES: the ends of the logs of those tasks whose records have such a state.
report_logs() {
  local file key value
  for file in "$in_root/runs/$1/state/task${in_cell:+.$in_cell}"*; do
    [[ -z $in_cell || $file == *".$in_cell" ]] && read -r value <"$file" && [[ ${value#state=} =~ ^($2)$ ]] || continue
    ((most_logs-- > 0)) || return 0
    while IFS='=' read -r key value; do
      [[ $key == std@(out|err) && -f $value && -z ${sent[$value]} ]] || continue
      sent[$value]=yes
      section "log $value"
      tail -c "$log_bytes" -- "$value"
    done <"$file"
  done 2>/dev/null
}

main() {
  local -A sent=()
  local token cluster
  report_status
  token=${tokens[0]}
  [[ -z $token || ${job_of[$token]} != *';'* ]] || cluster=${job_of[$token]#*;}
  scheduler_report_waiting "${token:-${in_ids[0]}}" "$cluster" && [[ -z $cluster ]] && section limits && scheduler_limits
  [[ -n $token ]] || return 0
  section directives
  grep '^#SBATCH' "$in_root/runs/$token/job.sh" 2>/dev/null
  report_usage "$token"
  report_logs "$token" 'FAILED|TIMEOUT|OUT_OF_MEMORY|NODE_FAIL|PREEMPTED'
  report_logs "$token" 'CANCELLED|UNKNOWN|RUNNING|REQUEUED'
}
