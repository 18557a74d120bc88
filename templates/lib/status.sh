# shellcheck shell=bash
# Reports the queue, and the records of some runs.
# in_scope is recent, all, ids, latest or latest_or_any. in_id_list has ids or tokens.
# Requires: lib/store lib/run_report lib/history lib/stamp backend/queue backend/status
# Inputs: copy_path copy_text
# Arguments: scope id_list project
# Sections: runs queue:map queue_failed:map clock:number stamp latest_is_gone? copied:flag

ended_runs_in_recent=50
declare -A job_of=()

select_latest_run() {
  local name=$in_project token
  : 2>/dev/null <"$in_root/latest"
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
      # Another login node may have made these.
      : 2>/dev/null <"$in_root/ids" && : 2>/dev/null <"$in_root/runs"
      for token in "${asked[@]}"; do
        if [[ $token != *-* ]]; then
          read -r token 2>/dev/null <"$in_root/ids/$token" || continue
        fi
        [[ ! -e $in_root/runs/$token ]] || tokens+=("$token")
      done
      ;;
  esac
  [[ -r $in_root/runs ]] || check_readable "$in_root/runs"
  tokens=("${tokens[@]##*/}")
}

# Stores the running script as in_copy_path, if asked to. Later calls then need not send it.
keep_copy() {
  local draft=$in_copy_path.$in_marker
  [[ -n $in_copy_path ]] || return 0
  # shellcheck disable=SC2174
  {
    mkdir -p -m 700 -- "${draft%/*}" &&
      printf %s "$in_copy_text" >"$draft" &&
      mv -f -- "$draft" "$in_copy_path" &&
      section copied ||
      rm -f -- "$draft"
  } 2>/dev/null
  return 0
}

# Keeps `recent` short, so that a long history costs nothing. A job that has left the queue needs no secrets,
# nor the exports that it may have made from them.
tidy_up() {
  local token path oldest=()
  for token; do
    [[ ! -e $in_root/runs/$token/secrets ]] || rm -f -- "$in_root/runs/$token"/{progress*/{shell,item}.*,secrets}
  done
  [[ $in_scope == recent ]] && (($# > ended_runs_in_recent)) || return 0
  cd -- "$in_root/runs" || return 0
  while read -r path; do oldest+=("../recent/${path%/state}"); done < <(
    run_in_batches stat --format='%Y %n' -- "${@/%//state}" |
      sort -rn |
      tail -n "+$((ended_runs_in_recent + 1))" |
      cut -d ' ' -f 2
  )
  run_in_batches rm -f -- "${oldest[@]}"
}

# Each write is a packet of its own, so the reports of many runs go together.
send_reports() {
  section runs
  fields "${reports[@]}"
  reports=()
}

# Notes the tokens in the queue of cluster $1, each of which follows a `/` or `=`. A few runs search the queue faster.
note_queued_runs() {
  local word IFS=/=
  ((${#tokens[@]} > 100)) || return 0
  set -f
  for word in ${queue_of[$1]}; do is_queued[$1${word%%[!0-9a-f-]*}]=yes; done
  set +f
}

# Reports run $1. If its job has left the queue, adds it to `gone`, and then to `unsure` or perhaps to `settled`.
report_run() {
  local id=${job_of[$1]} cluster report more_ids is_sure=yes
  cluster=${id#"${id%;*}"} cluster=${cluster:-;}
  read_run_state "$1" || is_sure=''
  reports+=("${report[@]}")
  ((${#reports[@]} < 1000)) || send_reports
  [[ -n $id && -z ${failed[$cluster]}${is_queued[$cluster$1]} && ${queue_of[$cluster]} != *"$1"* ]] || return 0
  gone+=("$1")
  if [[ -z $is_sure ]]; then
    unsure[$cluster]+=" ${id%;*} $more_ids"
  elif [[ $in_scope == all && ! -e $in_root/recent/$1 ]]; then
    settled+=("$1") settled_reports+=("${report[@]}")
  fi
}

# report_status [COMMAND]: leaves the runs in `tokens`, and their jobs in `job_of`. The command may add to `tokens`.
report_status() {
  local LC_ALL=C token id cluster gone=() history='' settled=() settled_reports=() reports=()
  # Clusters are keyed by what follows the id: `;NAME`, or `;` for the login node's own.
  local -A queue_of=() is_queued=() failed=() unsure=()
  need_scheduler
  # shellcheck disable=SC2206
  asked=(${in_id_list//,/ })
  if check_store; then
    keep_copy
    select_runs
    "${1:-:}"
    [[ $in_scope != all ]] || report_history
  fi
  if [[ -z $SLURM_CLUSTERS ]]; then
    queue_of[';']=''
  else
    while read -r cluster; do queue_of[";$cluster"]=''; done < <(scheduler_clusters)
  fi

  # Ids are read before the queue, and records after it, so that no job can slip between the two.
  for token in "${tokens[@]}"; do
    read_id "$token"
    job_of[$token]=$id
    cluster=${id#"${id%;*}"}
    queue_of[${cluster:-;}]=''
  done
  for cluster in "${!queue_of[@]}"; do
    queue_of[$cluster]=$(scheduler_queue "${cluster#;}" 2>&1) || failed[$cluster]=yes
    if [[ -n ${failed[$cluster]} ]]; then section "queue_failed $cluster"; else section "queue $cluster"; fi
    printf %s "${queue_of[$cluster]}"
    note_queued_runs "$cluster"
  done
  section clock
  printf '%(%s)T' -1
  if [[ $in_scope == @(ids|latest*) && -z $only_states ]] && ((${#tokens[@]})); then
    section stamp
    print_stamp "${tokens[@]}"
  fi

  for token in "${tokens[@]}"; do report_run "$token"; done
  send_reports
  extend_history
  scheduler_report_ended "${asked[@]}"
  tidy_up "${gone[@]}"
  return 0
}
