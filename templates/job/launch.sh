# shellcheck shell=bash
# Starts the job's tasks, and tells them about each other.

jsub_find_master() {
  local address port
  jsub_find_rendezvous
  export MASTER_ADDR=${MASTER_ADDR:-$address} MASTER_PORT=${MASTER_PORT:-$port}
}

jsub_first_failure() {
  printf '%s' "$JSUB_RUN/failed.$SLURM_JOB_ID.$JSUB_CELL.${SLURM_RESTART_COUNT:-0}"
}

# Tells `jsub run` and `jsub forward` where the job's first task is.
jsub_record_entry() {
  local file=$JSUB_RUN/entry${JSUB_CELL:+.$JSUB_CELL}
  [[ -e $file ]] ||
    echo "$SLURM_JOB_ID $SLURMD_NODENAME $BASHPID ${SLURM_CLUSTER_NAME:--} ${SLURM_GPUS:+$SLURM_GPUS_ON_NODE}" >"$file"
}

jsub_run_commands() {
  if [[ -n $JSUB_CONTAINER ]]; then jsub_run_in_container "$@"; else (jsub_run_items "$@"); fi
}

# Runs the commands in the list JSUB_COMMAND as one task, and records its status if it is the first to fail.
jsub_task() {
  local jsub_stopping='' jsub_status jsub_taking jsub_self=$BASHPID
  jsub_take_list JSUB_COMMAND && eval "$jsub_taking"
  ((SLURM_PROCID > 0)) || jsub_record_entry
  if ((SLURM_NODEID != 0 && SLURM_LOCALID == 0)) && [[ -z $JSUB_SAMPLED ]]; then
    jsub_start_sampler $$
  fi
  if ((${SLURM_STEP_NUM_TASKS:-1} > 1)); then
    export RANK=${RANK-$SLURM_PROCID} LOCAL_RANK=${LOCAL_RANK-$SLURM_LOCALID}
    export WORLD_SIZE=${WORLD_SIZE-$SLURM_STEP_NUM_TASKS}
  fi
  # An srun in the user's script would otherwise wait for ever for the resources that this task uses.
  [[ -z $SLURM_STEP_ID ]] || export SLURM_OVERLAP=1
  trap 'jsub_stopping=yes' TERM
  trap : USR1 USR2
  if [[ -n $JSUB_SIGNAL ]]; then
    jsub_skip_done_items "$@" && set -- "${jsub_items[@]}"
    [[ -z $JSUB_SIGNAL_AT ]] || jsub_signal_in_time "$jsub_self" </dev/null &>/dev/null &
  fi
  local jsub_runner=(jsub_run_commands)
  [[ -z $JSUB_BUFFERED ]] || jsub_runner=(jsub_with_progress_bars "$JSUB_BUFFERED" jsub_run_commands)
  unset JSUB_BUFFERED
  "${jsub_runner[@]}" "$@"
  jsub_status=$?
  # After the signal the task always exits 0, because a failure would end the other tasks while they save their work.
  if [[ -n $JSUB_SIGNAL_AT && -z $jsub_stopping ]] && jsub_now && ((jsub_time >= JSUB_SIGNAL_AT)); then
    : >"$JSUB_PROGRESS/signalled"
    exit 0
  fi
  [[ -z $jsub_stopping || $jsub_status != 0 ]] || jsub_status=143
  ((jsub_status == 0)) || ln -sT "$jsub_status" "$(jsub_first_failure)" 2>/dev/null
  # The others may be saving after a TERM too, as in a preempted job's grace time. The launcher reports the status.
  if [[ -n $jsub_stopping ]] && ((SLURM_STEP_NUM_TASKS > 1)) && jsub_exists "$(jsub_first_failure)"; then
    exit 0
  fi
  exit "$jsub_status"
}

# sbatch's `signal` option may name any of these.
jsub_step_task() {
  jsub_forward_to 'INT HUP XCPU' jsub_task
}

# Without --ntasks, srun may start as many tasks as fit.
jsub_srun_per_task() (
  exec srun --ntasks="${SLURM_NTASKS:-$((SLURM_JOB_NUM_NODES * ${SLURM_NTASKS_PER_NODE:-1}))}" \
    ${SLURM_CPUS_PER_TASK:+"--cpus-per-task=$SLURM_CPUS_PER_TASK"} "$@"
)

# Runs srun with one task on each node. That task gets all of the job's resources there.
jsub_srun_per_node() (
  local jsub_nodes=$SLURM_JOB_NUM_NODES jsub_gpus=${SLURM_GPUS_PER_TASK:-} jsub_pattern='gpu[^,]*[:=]([0-9]+)(,|$)'
  jsub_gpus=${jsub_gpus##*:}
  if ((${SLURM_NTASKS:-$jsub_nodes} == jsub_nodes)); then
    set -- ${SLURM_CPUS_PER_TASK:+"--cpus-per-task=$SLURM_CPUS_PER_TASK"} "$@"
  else
    [[ -n $jsub_gpus || ! $SLURM_TRES_PER_TASK =~ $jsub_pattern ]] || jsub_gpus=${BASH_REMATCH[1]}
    # A step inherits the job's GPUs per task, unless it has a count of its own. Nodes may have different counts.
    [[ -z $jsub_gpus ]] || set -- --gpus=$((jsub_gpus * SLURM_NTASKS)) "$@"
    unset SLURM_{CPUS,GPUS,TRES}_PER_TASK SLURM_NTASKS_PER_{CORE,SOCKET,GPU} SLURM_{GPU,TRES}_BIND
  fi
  exec srun --nodes="$jsub_nodes" --ntasks="$jsub_nodes" --ntasks-per-node=1 "$@"
)

# Runs the command without a launcher: the job has one task, or the entrypoint starts its own.
jsub_once() (
  jsub_sample_other_nodes && export JSUB_SAMPLED=yes
  export SLURM_EXPORT_ENV=ALL
  [[ -z $SLURM_CPUS_PER_TASK ]] || export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK
  exec "$@"
)

# jsub_call LAUNCHER... -- FUNCTION ARGUMENT...: runs one of these helpers in each task.
jsub_call() {
  local jsub_launcher=()
  while [[ $1 != -- ]]; do jsub_launcher+=("$1") && shift; done
  shift
  jsub_restore_slurm
  # A backend may give the run an srun of its own. The job's settings may have moved it back on PATH.
  [[ -z $jsub_has_own_srun || $PATH == "$JSUB_RUN/bin:"* ]] || PATH=$JSUB_RUN/bin:$PATH
  # shellcheck disable=SC2016
  "${jsub_launcher[@]}" /bin/bash -c 'for _ in {1..60}; do
      [[ -r $JSUB_RUN/helpers.sh ]] && break; sleep 1; : 2>/dev/null <"${JSUB_RUN%/*}" <"$JSUB_RUN"
    done
    source "$JSUB_RUN/helpers.sh" && "$@"' entrypoint "$@"
}

# jsub_launch LAUNCHER... -- COMMAND...
jsub_launch() {
  set +eu
  local jsub_launcher=() jsub_status jsub_function=jsub_task
  while [[ $1 != -- ]]; do jsub_launcher+=("$1") && shift; done
  shift
  # Otherwise Python buffers its output, and the log lags far behind the program.
  export PYTHONUNBUFFERED=${PYTHONUNBUFFERED-1}
  jsub_export_list JSUB_COMMAND "$@"
  jsub_export_list JSUB_ARGUMENT "${jsub_arguments[@]}"
  if [[ -z $jsub_is_session ]] && declare -F jsub_with_progress_bars >/dev/null; then
    if [[ /dev/fd/1 -ef /dev/fd/2 ]]; then export JSUB_BUFFERED=together; else export JSUB_BUFFERED=apart; fi
  fi
  [[ ${jsub_launcher[0]} == jsub_once ]] || jsub_function=jsub_step_task
  [[ -z $jsub_is_session ]] || jsub_function=jsub_session_task
  jsub_call "${jsub_launcher[@]}" -- "$jsub_function"
  jsub_status=$?
  [[ $jsub_status != 0 || $jsub_function != jsub_task ]] || exit 0
  [[ -z $jsub_is_session || -z $JSUB_ENGINE ]] || jsub_end_task_containers

  # srun reports the highest status, which is that of a task that it killed because another had failed.
  ((jsub_status <= 128 || SLURM_JOB_NUM_NODES == 1)) || jsub_await 2 "$(jsub_first_failure)"
  jsub_exists "$(jsub_first_failure)"
  exit "$(readlink -- "$(jsub_first_failure)" || echo "$jsub_status")"
}

# jsub_launch_beside LAUNCHER COMMAND: runs a command of `jsub run` as the entrypoint would be.
jsub_launch_beside() {
  local jsub_srun=jsub_srun_per_task jsub_is_session=yes
  [[ $1 == srun ]] || jsub_srun=jsub_srun_per_node
  rm -f -- "$(jsub_first_failure)"
  jsub_launch "$jsub_srun" --export=ALL --kill-on-bad-exit=1 --disable-status -- "$2"
}
