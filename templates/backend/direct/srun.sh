#!/bin/bash
# Emulates srun, and `scontrol show hostnames`, for a job on a host with no scheduler.

if [[ ${0##*/} == scontrol ]]; then
  if [[ "$1 $2" == 'show hostname'* ]]; then
    echo localhost
    exit
  fi
  echo "scontrol: this job does not run under Slurm" >&2
  exit 1
fi

tasks='' per_node='' ends_others='' labels=''
long_options='ntasks.*|nodes|nodelist|cpus?-.*|gres|gpus?.*|mem.*|time|partition|account|qos|constraint|job-name'
long_options+='|output|error|mpi|export|distribution|chdir'
takes_value="^(-[AcCDeGiJmnNopqtwx]|--($long_options))\$"
while [[ $1 == -* ]]; do
  option=$1
  shift
  if [[ $option != *=* && $option =~ $takes_value ]]; then
    option+="=$1"
    shift
  fi
  case $option in
    --) break ;;
    --ntasks=* | -n*) tasks=${option//[!0-9]/} ;;
    --ntasks-per-node=*) per_node=${option#*=} ;;
    --kill-on-bad-exit | --kill-on-bad-exit=1 | -K | -K1) ends_others=yes ;;
    --label | -l) labels=yes ;;
    --chdir=* | -D=*) cd -- "${option#*=}" || exit ;;
  esac
done
tasks=${tasks:-${per_node:-${SLURM_NTASKS:-1}}}
export SLURM_STEP_ID=0 SLURM_STEPID=0 SLURM_STEP_NUM_NODES=1 SLURM_STEP_NODELIST=localhost
export SLURM_NTASKS=$tasks SLURM_NPROCS=$tasks SLURM_STEP_NUM_TASKS=$tasks SLURM_STEP_TASKS_PER_NODE=$tasks

# become_rank RANK COMMAND...
become_rank() {
  local gpus
  export SLURM_PROCID=$1 SLURM_LOCALID=$1
  if ((SLURM_GPUS_PER_TASK > 0 && tasks > 1)); then
    IFS=, read -ra gpus <<<"$CUDA_VISIBLE_DEVICES"
    gpus=("${gpus[@]:$1*SLURM_GPUS_PER_TASK:SLURM_GPUS_PER_TASK}")
    CUDA_VISIBLE_DEVICES=$(IFS=, && echo "${gpus[*]}")
  fi
  [[ -n $labels ]] || exec "${@:2}"
  "${@:2}" | sed --unbuffered "s/^/$1: /"
  exit "${PIPESTATUS[0]}"
}

((tasks > 1)) || become_rank 0 "$@"

# Each rank is a process group, so that it can be killed as a whole. The shell's job messages are discarded.
exec {errors}>&2 2>/dev/null {idle_fd}<> <(:)
[[ ! -t 0 ]] || exec </dev/null
set -m
ranks=() highest=0
for ((rank = 0; rank < tasks; rank++)); do
  become_rank "$rank" "$@" 2>&"$errors" {errors}>&- {idle_fd}>&- &
  ranks[rank]=$!
  exec </dev/null
done
set +m
# Whoever ends the job signals each of its processes.
trap : TERM USR1 USR2
trap 'kill -INT -- "${ranks[@]/#/-}"' INT
trap 'kill -HUP -- "${ranks[@]/#/-}"' HUP
while ((${#ranks[@]})); do
  read -r -t 0.05 -u "$idle_fd"
  for rank in "${!ranks[@]}"; do
    ! kill -0 "${ranks[rank]}" || continue
    wait "${ranks[rank]}"
    status=$?
    unset 'ranks[rank]'
    ((status == 0 || highest > 0)) || echo "srun: rank $rank ended with status $status" >&"$errors"
    ((status <= highest)) || highest=$status
    # Ranks that are saving their work after a TERM are not killed early.
    if ((status != 0)) && [[ -n $ends_others && ! -e $JSUB_RUN/queue/told.${SLURM_ARRAY_TASK_ID:-0} ]]; then
      kill -KILL -- "${ranks[@]/#/-}"
    fi
  done
done
exit "$highest"
