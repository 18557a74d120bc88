#!/bin/bash
# The manager of one job on a host with no scheduler. It starts each task when it fits, enforces its time limit, and
# ends with the last.
# Requires: backend/direct/tasks backend/direct/gpus

pause() {
  [[ -n $idle_fd ]] || exec {idle_fd}<> <(:)
  read -r -t "$1" -u "$idle_fd" || :
}

# wait_because REASON SECONDS: records why the next task waits, and pauses.
wait_because() {
  [[ $1 == "$reason" ]] || echo "$1" >"$run/queue/reason"
  reason=$1
  pause "$2"
}

# Prints `waiting`, `ok` or `notok` for the job or tasks $1.
outcome_of() (
  local number tasks task state records file outcome=ok
  if ! open_job "$1"; then
    echo notok
    exit
  elif ! find_tagged; then
    echo waiting
    exit
  fi
  ((${#tasks[@]})) || tasks=("${job_tasks[@]}")
  if is_run_alive; then
    for task in "${tasks[@]}"; do
      if ! read -r state _ <"$run/queue/task.$task" || [[ $state != ENDED ]]; then
        echo waiting
        exit
      fi
    done
  fi
  for task in "${tasks[@]}"; do
    list_records "$task"
    for file in "${records[@]}"; do
      if ! read -r state <"$file" || [[ $state != state=COMPLETED ]]; then
        outcome=notok
      fi
    done
  done
  echo "$outcome"
) 2>/dev/null

# Each condition is KIND:ID. One that cannot be met any more ends the job.
wait_for_predecessors() {
  local condition outcome
  for condition in "${job_conditions[@]}"; do
    while outcome=$(outcome_of "${condition#*:}") && [[ $outcome == waiting ]] && ! is_ending; do
      wait_because Dependency 1
    done
    if [[ $condition != afterany:* && $condition != "after$outcome":* ]]; then
      write_ending ending CANCELLED || exit
    fi
  done
}

# Prints how many tasks of this job fit on the host at once.
count_slots() {
  local memory slots=$(($(count_cpus) / (job_ranks * job_cpus)))
  read -r _ memory _ </proc/meminfo
  ((job_memory == 0 || memory / 1024 / job_memory >= slots)) || slots=$((memory / 1024 / job_memory))
  ((job_throttle == 0 || job_throttle >= slots)) || slots=$job_throttle
  echo $((slots > 0 ? slots : 1))
}

# Fails if task $1 is not to start. Otherwise its GPUs are in `claimed`.
wait_for_turn() {
  local ending pid
  until read_ending "$1"; do
    for pid in "${!runners[@]}"; do kill -0 "$pid" 2>/dev/null || unset 'runners[pid]'; done
    if [[ -e $run/queue/held ]]; then
      wait_because JobHeldUser 0.2
      continue
    elif ((${#runners[@]} >= slots)); then
      wait_because JobArrayTaskLimit 0.05
      continue
    fi
    ((${#gpus[@]} >= job_gpus)) || list_gpus
    claim_gpus "$job_gpus" && return
    release_gpus
    wait_because WaitingForGPUs "0.$((RANDOM % 5 + 5))"
  done
  return 1
}

# Sets `log` to the file that sbatch's pattern $1 names.
name_log() {
  local rest=$1 value width pattern='^([^%]*)%([0-9]*)(.?)(.*)$'
  log=''
  while [[ $rest =~ $pattern ]]; do
    case ${BASH_REMATCH[3]} in
      j | J) value=$SLURM_JOB_ID ;;
      A) value=$id ;;
      a) value=${SLURM_ARRAY_TASK_ID:-4294967294} ;;
      n | t) value=0 ;;
      s) value='batch' ;;
      N) value=$SLURMD_NODENAME ;;
      %) value=% ;;
      *) value=%${BASH_REMATCH[2]}${BASH_REMATCH[3]} ;;
    esac
    if [[ $value != *[!0-9]* ]]; then
      width=$((10#0${BASH_REMATCH[2]}))
      printf -v value '%0*d' $((width < 10 ? width : 10)) "$value"
    fi
    log+=${BASH_REMATCH[1]}$value rest=${BASH_REMATCH[4]}
  done
  log+=$rest
}

# Exports what Slurm would tell task $1, since that is what programs read.
describe_task() {
  local memory devices host=${HOSTNAME%%.*} cpus=$((job_ranks * job_cpus))
  read -r _ memory _ </proc/meminfo
  devices=${!claimed[*]}
  export SLURM_JOB_ID=$id SLURM_JOBID=$id SLURM_JOB_NAME=$job_name
  export SLURM_JOB_NODELIST=$host SLURM_NODELIST=$host SLURMD_NODENAME=$host SLURM_JOB_NUM_NODES=1 SLURM_NNODES=1
  export SLURM_NODEID=0 SLURM_PROCID=0 SLURM_LOCALID=0 SLURM_TASKS_PER_NODE=$job_ranks
  # Lightning starts its own processes only if the job has no count of tasks.
  if [[ -n $job_counts_tasks ]]; then
    export SLURM_NTASKS=$job_ranks SLURM_NPROCS=$job_ranks SLURM_NTASKS_PER_NODE=$job_ranks
  fi
  export SLURM_CPUS_PER_TASK=$job_cpus SLURM_CPUS_ON_NODE=$cpus SLURM_JOB_CPUS_PER_NODE=$cpus
  export SLURM_MEM_PER_NODE=$((job_memory > 0 ? job_memory : memory / 1024))
  export CUDA_VISIBLE_DEVICES=${devices// /,} PATH=$run/bin:$PATH
  if ((job_gpus != 0)); then
    export SLURM_GPUS_ON_NODE=$job_gpus SLURM_JOB_GPUS=$CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER=PCI_BUS_ID
  fi
  ((job_gpus_per_task == 0)) || export SLURM_GPUS_PER_TASK=$job_gpus_per_task
  [[ -n $job_array ]] || return 0
  export SLURM_JOB_ID=$((id * 1000000 + $1))
  export SLURM_JOBID=$SLURM_JOB_ID SLURM_ARRAY_JOB_ID=$id SLURM_ARRAY_TASK_ID=$1 SLURM_ARRAY_TASK_COUNT=${#job_tasks[@]}
  export SLURM_ARRAY_TASK_MIN=${job_tasks[0]} SLURM_ARRAY_TASK_MAX=${job_tasks[*]: -1}
}

# run_attempt TASK RESTARTS: sets `status`, and `ending` if the task was made to end.
run_attempt() {
  local now log pid is_late=''
  printf -v now '%(%s)T' -1
  echo "RUNNING $2 $now" >"$run/queue/task.$1"
  ((job_seconds == 0)) || export SLURM_JOB_END_TIME=$((now + job_seconds))
  (
    ulimit -S -x $((tag + $1 + 1))
    trap - INT QUIT
    (($2 == 0)) || export SLURM_RESTART_COUNT=$2
    name_log "$job_stdout" && exec >>"$log" || exit
    name_log "${job_stderr:-$job_stdout}" && exec 2>>"$log" || exit
    exec setsid /bin/bash "$run/job.sh" "$run" 0
  ) &
  pid=$!
  while kill -0 "$pid" 2>/dev/null && ! read_ending "$1"; do
    pause 0.05
    printf -v now '%(%s)T' -1
    if ((job_seconds != 0 && now > SLURM_JOB_END_TIME)); then
      is_late=yes
      write_ending "ending.$1" TIMEOUT
      break
    fi
  done
  read_ending "$1" || ending=${is_late:+TIMEOUT}
  # A job that has asked to be requeued still has its record to write.
  for _ in {1..20}; do
    [[ $ending == REQUEUED ]] || break
    kill -0 "$pid" 2>/dev/null || break
    pause 0.05
  done
  stop_tasks "$1"
  kill -KILL -- "-$pid" 2>/dev/null
  remove_containers "$1"
  wait "$pid"
  status=$?
}

run_task() {
  local restarts=0 status ending idle_fd=''
  describe_task "$1"
  while :; do
    run_attempt "$1" "$restarts"
    [[ $ending == REQUEUED ]] || break
    ((++restarts))
    rm -f -- "$run"/queue/{requeue,told}".$1"
    ! read_ending "$1" || break
  done
  end_task "$1" "${ending:-FAILED}" "status=$status"
}

# manage RUN ID
manage() {
  local id=$2 fd task slots reason='' runners=() gpus=() claimed=() live
  open_run "$1" || exit
  in_root=${run%/runs/*}
  # The caller waits until every inherited descriptor is closed. Descriptor 5 stays, as the lock on `alive`.
  for fd in /proc/self/fd/*; do
    fd=${fd##*/}
    ((fd > 2 && fd != 5 && fd < 255)) && exec {fd}>&-
  done
  echo "$id"
  exec >"$run/queue/log" 2>&1

  wait_for_predecessors
  slots=$(count_slots)
  for task in "${job_tasks[@]}"; do
    ! is_ending || break
    wait_for_turn "$task" || continue
    run_task "$task" &
    runners[$!]=$task
    release_gpus
  done
  : >"$run/queue/all-started"
  wait
  # A task may have outlived the process that ran it.
  find_tagged || return
  list_live_tasks
  ((${#live[@]} == 0)) && close_run
}

manage "$@"
