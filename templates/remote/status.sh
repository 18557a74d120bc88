# shellcheck shell=bash
# Reports the queue, and the records of some runs.
# Inputs: in_scope (recent, all, ids, latest or latest_or_any), in_id_list (ids or tokens), in_project,
# in_queue_format, in_accounting_format.

ended_runs_in_recent=50
declare -A job_of=()

select_latest_run() {
  local name=$in_project token
  [[ -e $in_root/latest/$name || $in_scope != latest_or_any ]] || name=any
  [[ -e $in_root/latest/$name ]] || return 0
  if read -r token <"$in_root/latest/$name" && [[ -e $in_root/runs/$token/state ]]; then
    tokens=("$token")
  else
    section latest_is_gone
    printf %s "$name"
  fi
}

select_runs() {
  local token
  tokens=()
  case $in_scope in
    recent) tokens=("$in_root"/recent/*) ;;
    all) tokens=("$in_root"/runs/*) ;;
    latest*) select_latest_run ;;
    ids)
      for token in "${in_ids[@]}"; do
        [[ $token == *-* ]] || read -r token 2>/dev/null <"$in_root/ids/$token" || continue
        [[ ! -e $in_root/runs/$token ]] || tokens+=("$token")
      done
      ;;
  esac
  [[ -r $in_root/runs ]] || check_readable "$in_root/runs"
  tokens=("${tokens[@]##*/}")
}

# report_reruns TOKEN RECORD: the runs that have repeated cells of this one, or of the one whose cells it repeats.
report_reruns() {
  local origin=$1 reruns pattern='"origin":"([0-9a-f-]+)"'
  [[ ! $2 =~ $pattern ]] || origin=${BASH_REMATCH[1]}
  reruns=("$in_root/reruns/$origin".*)
  fields "$1" reruns "${reruns[*]##*.}"
}

# Reports the files in a run's state folder. Succeeds if they say for sure how each of its tasks ended.
report_run() {
  local file text sure=0 tasks=1 count='"tasks":([0-9]+)'
  more_ids=''
  fields "$1" id "${job_of[$1]}"
  for file in "$in_root/runs/$1"/state/{record,part[s],cell[s],cancel*,task*,requeue*,accounte[d]}; do
    [[ $file != */cells || $in_scope == @(ids|latest*) ]] || continue
    text=''
    IFS= read -r -d '' text 2>/dev/null <"$file"
    fields "$1" "${file##*/}" "$text"
    [[ $file != */record || $in_scope != @(ids|latest*) ]] || report_reruns "$1" "$text"
    [[ $file == */record && $text =~ $count ]] && tasks=${BASH_REMATCH[1]}
    [[ $text == state=COMPLETED* || ($text == state=FAILED* && $text != *status=137*) ]] && ((++sure))
    [[ $file == */cancel ]] && sure=$tasks
    [[ $file == */parts ]] && more_ids=${text#* } more_ids=${more_ids%$'\n'}
    [[ $text != state=COMPLETED* && $text =~ [[:space:]]id=([0-9]+) && " ${job_of[$1]} $more_ids " != *" ${BASH_REMATCH[1]} "* ]] &&
      more_ids+=" ${BASH_REMATCH[1]}"
    [[ ${file##*/} == requeue* ]] && sure=0
    [[ $file == */accounted && $text == *$'\n' ]] && sure=$tasks
  done
  ((sure >= tasks))
}

# sacct is slow, so what it says of a run that has ended is kept with the run.
keep_accounting() {
  local row token pattern=$'/runs/([0-9a-f-]+)\037' ended=$'\037(COMPLETED|FAILED|CANCELLED|TIMEOUT|OUT_OF_MEMORY|NODE_FAIL)'
  local -A rows=()
  while IFS= read -r row; do [[ $row =~ $pattern ]] && rows[${BASH_REMATCH[1]}]+=$row$'\n'; done < <(echo "$1")
  for token in "${!rows[@]}"; do
    row=${rows[$token]%$'\n'}
    [[ -n ${job_of[$token]} && ${row##*$'\n'} =~ $ended && $row != *$'\037'@(PENDING|RUNNING)$'\037'* ]] || continue
    { echo "$row" 1<>"$in_root/runs/$token/state/accounted"; } 2>/dev/null
  done
}

ask_accounting() {
  local cluster batch ids answer
  for cluster in "${!unsure[@]}"; do
    # shellcheck disable=SC2206
    ids=(${unsure[$cluster]})
    for ((batch = 0; batch < ${#ids[@]}; batch += 2000)); do
      section "accounting $cluster"
      answer=$(scheduler_accounting "$in_accounting_format" "$(IFS=, && echo "${ids[*]:batch:2000}")" "${cluster#;}" 2>/dev/null) || return 0
      printf '%s\n' "$answer"
      ((${#ids[@]} > 2000)) || keep_accounting "$answer"
    done
  done
}

# Keeps `recent` short, so that a long history costs nothing. A job that Slurm has forgotten needs no secrets,
# nor the exports that it may have made from them.
tidy_up() {
  local token path oldest=()
  for token; do
    [[ ! -e $in_root/runs/$token/secrets ]] || rm -f -- "$in_root/runs/$token"/{progress*/{shell,item}.*,secrets}
  done
  [[ $in_scope == recent ]] && (($# > ended_runs_in_recent)) || return 0
  cd -- "$in_root/runs" || return 0
  while read -r path; do oldest+=("../recent/${path%/state}"); done < <(
    in_batches stat --format='%Y %n' -- "${@/%//state}" | sort -rn | tail -n "+$((ended_runs_in_recent + 1))" | cut -d ' ' -f 2
  )
  in_batches rm -f -- "${oldest[@]}"
}

# Leaves the runs in `tokens`, and their jobs in `job_of`.
report_status() {
  local LC_ALL=C token id cluster more_ids gone=()
  # Clusters are keyed by what follows the id: `;NAME`, or `;` for the usual one.
  local -A queue_of=([';']='') failed=() unsure=()
  need_scheduler squeue
  # shellcheck disable=SC2206
  in_ids=(${in_id_list//,/ })
  check_store && keep_copy && select_runs

  # Ids are read before the queue, and records after it, so that no job can slip between the two.
  for token in "${tokens[@]}"; do
    read_id "$token"
    job_of[$token]=$id
    [[ $id == *';'* ]] && queue_of[";${id#*;}"]=''
  done
  for cluster in "${!queue_of[@]}"; do
    queue_of[$cluster]=$(scheduler_queue "$in_queue_format" "${cluster#;}" 2>&1) || failed[$cluster]=_failed
    section "queue${failed[$cluster]} $cluster"
    printf %s "${queue_of[$cluster]}"
  done
  section clock
  printf '%(%s)T' -1
  if [[ $in_scope == @(ids|latest*) ]] && ((${#tokens[@]})); then
    section stamp
    (cd -- "$in_root/runs" && in_batches stat --format=%y -- "${tokens[@]/%//state}") 2>/dev/null
  fi

  section runs
  for token in "${tokens[@]}"; do
    id=${job_of[$token]} cluster=';'
    [[ $id == *';'* ]] && cluster=";${id#*;}"
    if [[ -z $id || -n ${failed[$cluster]} ]]; then
      report_run "$token"
      continue
    fi
    [[ ${queue_of[$cluster]} == *"/runs/$token"* ]] || gone+=("$token")
    report_run "$token" || [[ ${gone[*]: -1} != "$token" ]] || unsure[$cluster]+=" ${id%;*} $more_ids"
  done
  for id in "${in_ids[@]}"; do
    [[ $id == *-* || -e $in_root/ids/$id || ${queue_of[;]} == *"$id"$'\037'* ]] || unsure[;]+=" $id"
  done
  ask_accounting
  tidy_up "${gone[@]}"
  return 0
}

main() {
  report_status
}
