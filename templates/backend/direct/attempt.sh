# shellcheck shell=bash
# Runs one attempt of a task with no scheduler. The caller sets `id`, and `claimed` to the task's GPUs.
# Requires: backend/direct/stopping

pause() {
  [[ -n $idle_fd ]] || exec {idle_fd}<> <(:)
  read -r -t "$1" -u "$idle_fd" || :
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
