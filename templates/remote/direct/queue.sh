# shellcheck shell=bash disable=SC2034
# Launches, queries and signals on a host with no scheduler, where each job has a keeper. live/TOKEN holds the id of
# each job that has not been closed. Inputs for a launch: in_plan, in_gpus, in_held, in_keeper, in_stand_in.

need_scheduler() {
  local gpus
  ((in_gpus > 0)) || return 0
  list_gpus
  ((${#gpus[@]} >= in_gpus)) || fail "this job can never start: it asks for $in_gpus of the GPUs, and nvidia-smi shows ${#gpus[@]} on ${HOSTNAME%%.*}" \
    "Ask for fewer. With \`-s gres=\`, a job file's \`gres\` is left out."
}

scheduler_commands() {
  echo setsid flock
}

scheduler_cuda_version() {
  local pattern='CUDA[A-Za-z ]* Version *: *([0-9]+\.[0-9]+)'
  [[ ! $(timeout 20 nvidia-smi 2>/dev/null) =~ $pattern ]] || echo "${BASH_REMATCH[1]}"
}

# Runs the command for each job that lives, with its run open and its id in `number`.
for_each_live_job() {
  # A job has its first process before it is listed, so none that is listed here can be missed by the search.
  local file number listed=("$in_root"/live/*)
  ((${#listed[@]})) || return 0
  find_marked || { echo "cannot list this host's processes" >&2 && return 1; }
  for file in "${listed[@]}"; do
    { read -r number <"$file" || read -r number <"$in_root/runs/${file##*/}/state/id"; } 2>/dev/null || continue
    open_run "$in_root/runs/${file##*/}" 2>/dev/null && is_run_alive && "$@"
  done
  return 0
}

# Sets `state`, `restarts` and `started` for task $1 of a job that lives.
read_task() {
  local ending
  state=PENDING restarts=0 started=0
  [[ ! -e $run/queue/task.$1 ]] || read -r state restarts started <"$run/queue/task.$1" || state=RUNNING
  [[ $state != RUNNING ]] || ! read_ending "$1" || state=COMPLETING
}

# print_row TASKS STATE RESTARTS STARTED NODE REASON: in the columns that jsub asks squeue for.
print_row() {
  local raw=$number
  [[ -z $job_array || $1 == *,* ]] || raw=$((number * 1000000 + $1))
  printf '%s\037' "$number${job_array:+_[$1]}" "$raw" "$2" 0:0 "$3" 0 0 "$4" 0 '' "$5" "$6" "$run"
  printf '\036\n'
}

print_rows() {
  local task state restarts started waiting='' reason=None
  for task in "${job_tasks[@]}"; do
    read_task "$task"
    [[ $state != PENDING ]] || waiting+=,$task
    [[ $state == @(PENDING|ENDED) ]] || print_row "$task" "$state" "$restarts" "$started" "${HOSTNAME%%.*}" None
  done
  read -r reason 2>/dev/null <"$run/queue/reason"
  [[ ! -e $run/queue/held ]] || reason=JobHeldUser
  [[ -z $waiting ]] || print_row "${waiting#,}" PENDING 0 0 '' "$reason"
}

scheduler_queue() {
  for_each_live_job print_rows
}

# The records of a closed job are complete.
scheduler_accounting() {
  return 1
}

print_id_and_token() {
  echo "$number ${run##*/}"
}

scheduler_live_runs() {
  for_each_live_job print_id_and_token
}

# Sets `id` to a number that no job of this root has had.
take_id() {
  read -r id 2>/dev/null <"$in_root/last_id"
  until ((++id)) && (set -C && echo "$1" >"$in_root/ids/$id") 2>/dev/null; do [[ -e $in_root/ids/$id ]] || return; done
  echo "$id" 1<>"$in_root/last_id"
}

check_predecessors() {
  local condition
  for condition in "${job_conditions[@]}"; do
    condition=${condition#*:} condition=${condition%%_*}
    [[ -e $in_root/ids/$condition ]] || { echo "there is no job $condition to come after" >&2 && return 1; }
  done
}

scheduler_launch() (
  local id=0 pool=$CUDA_VISIBLE_DEVICES
  leave_enclosing_job
  unset -v "${in_unset[@]}"
  cd -- "$1" && exec </dev/null >sbatch.out 2>sbatch.err || exit
  mkdir -p -- queue bin "$in_root/live" && printf %s "$in_plan" >queue/plan && printf %s "$in_keeper" >queue/keeper.sh &&
    printf %32768s '' >queue/reserve &&
    printf %s "$in_stand_in" >bin/srun && chmod +x bin/srun && ln -s srun bin/scontrol && { [[ -z $in_held ]] || : >queue/held; } &&
    open_run "$1" && check_predecessors && take_id "${1##*/}" && ulimit -S -x "$mark" && exec 5<>queue/alive || exit
  flock --shared 5 2>/dev/null
  echo "$id" >"$in_root/live/${1##*/}" || exit
  # Signals that are ignored here would stay so for the job. The keeper answers once it has left this session.
  id=$(trap - HUP PIPE TERM; (trap - INT QUIT; CUDA_VISIBLE_DEVICES=$pool exec setsid /bin/bash queue/keeper.sh "$1" "$id") &)
  [[ -n $id ]] && echo "$id"
)

scheduler_array_limit() {
  echo 1000000
}

# Ends the open job's `tasks`, or all, and returns once nothing is left of them. Its keeper may be gone.
cancel_tasks() {
  local task live
  if ((${#tasks[@]})); then
    for task in "${tasks[@]}"; do write_ending "ending.$task" CANCELLED || return; done
    stop_tasks "${tasks[@]}"
    for task in "${tasks[@]}"; do
      [[ ! -e $run/queue/task.$task ]] || remove_containers "$task"
      end_task "$task" CANCELLED
    done
    return
  fi
  write_ending ending CANCELLED || return
  for ((SECONDS = 0; SECONDS < 4 * seconds_after_term; )); do
    find_marked && is_run_alive || return 0
    list_live_tasks
    stop_tasks "${live[@]}"
    # shellcheck disable=SC2086
    ((SECONDS < 2 * seconds_after_term)) || kill -KILL ${pids_of[mark]} 2>/dev/null
    sleep 0.05
  done
  echo "some of its processes do not end" && return 1
}

requeue_tasks() {
  local task state restarts started
  find_marked
  ((${#tasks[@]})) || tasks=("${job_tasks[@]}")
  for task in "${tasks[@]}"; do
    read_task "$task"
    [[ $state == RUNNING && -n ${pids_of[mark]} ]] || { echo "with no scheduler, only a running job that has its keeper can start again; \`jsub rerun\` repeats any" && return 1; }
  done
  for task in "${tasks[@]}"; do write_ending "requeue.$task" REQUEUED || return; done
}

scheduler_signal() (
  local action=$1 id number tasks pids=() status=0
  shift 2
  trap '' HUP PIPE
  # The cells of one job go together, and the whole job outweighs them.
  local -A chosen=()
  for id; do [[ $id != *_* ]] || chosen[${id%%_*}]+=_${id#*_}; done
  for id; do [[ $id == *_* ]] || chosen[$id]=''; done
  for id in "${!chosen[@]}"; do
    id+=${chosen[$id]}
    open_job "$id" || { echo "there is no job $id" && exit 1; }
    case $action in
      cancel) cancel_tasks & pids+=($!) ;;
      hold) : >"$run/queue/held" ;;
      release) rm -f -- "$run/queue/held" ;;
      requeue) requeue_tasks ;;
    esac || exit
  done
  for id in "${pids[@]}"; do wait "$id" || status=1; done
  exit "$status"
)

# Hosts may share a home folder, and each would take the other's jobs for lost.
scheduler_cluster_name() {
  printf 'host-%s' "${HOSTNAME%%.*}"
}

scheduler_partitions() {
  :
}
