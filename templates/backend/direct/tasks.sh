# shellcheck shell=bash
# A job's tasks on a host with no scheduler: which live, why they must end, and their last records. The manager
# uses this too. A plain job has the one task 0. In `queue/` of its run:
#   plan                     the job_* variables
#   alive                    locked by the job's processes, for a reader that cannot see them
#   task.N                   STATE RESTARTS STARTED, once the manager has dealt with task N
#   ending, ending.N         why all tasks, or that one, must end; requeue.N says that it must start again
#   reserve                  space for the last records, in case the job fills the disk
#   told.N                   task N has been sent its TERM
#   held                     the job is held, so no task starts
#   reason                   why the next task waits

# The plan sets these.
job_tasks=() job_conditions=() job_name='' job_stdout='' job_stderr='' job_array='' job_chosen='' job_counts_tasks=''
job_ranks=1 job_cpus=1 job_memory=0 job_gpus=0 job_gpus_per_task=0 job_seconds=0 job_throttle=0 job_pack=1 job_cells=0

first_tag=1000000000000000000

# Sets `run`, the job_* variables, and `tag`.
# A process carries its job's tag as its limit on file locks, which Linux ignores. Unlike a pid, a session or a
# variable, that is never reused, and no child loses it. The manager has `tag` itself, and task N has N + 1 more.
open_run() {
  run=$1 tag=$((first_tag + (0x${1: -9} + 1) * 10000000))
  # shellcheck source=/dev/null
  source "$run/queue/plan"
}

# Sets `pids_of`, by tag. The search reads its own process last, and fails if it did not get that far.
find_tagged() {
  local file found pid state
  pids_of=()
  while IFS=': ' read -r file _ _ _ found _; do
    [[ $file != /proc/self/* ]] || return 0
    pid=${file//[!0-9]/}
    read -r state <"/proc/$pid/stat" || continue
    if [[ ${state##*) } != [ZX]* ]] && kill -0 "$pid"; then
      pids_of[found]+=" $pid"
    fi
  done < <(
    ulimit -S -x "$first_tag" &&
      exec grep -sHE '^Max file locks +1[0-9]{18} ' /proc/[0-9]*/limits /proc/self/limits
  )
  return 1
} 2>/dev/null

# Sets `live` to the tasks that `find_tagged` saw a process of.
list_live_tasks() {
  local found
  live=()
  for found in "${!pids_of[@]}"; do
    if ((found > tag && found < tag + 10000000)); then
      live+=($((found - tag - 1)))
    fi
  done
}

# write_ending NAME STATE: a full disk still has space for a link.
write_ending() {
  { echo "$2" >"$run/queue/$1"; } 2>/dev/null && return
  ln -sfT -- "$2" "$run/queue/$1" && return
  rm -f -- "$run/queue/reserve" && echo "$2" >"$run/queue/$1"
}

# Sets `ending` from the file $1. Fails if there is none.
read_ending_file() {
  if [[ -L $run/queue/$1 ]]; then
    ending=$(readlink -- "$run/queue/$1")
  else
    read -r ending <"$run/queue/$1"
  fi
} 2>/dev/null

is_ending() {
  local ending
  read_ending_file ending
}

# Sets `ending` to why task $1 must end. Fails if it need not.
read_ending() {
  read_ending_file ending || read_ending_file "ending.$1" || read_ending_file "requeue.$1"
}

# Removes the containers of task $1, or of all tasks. Docker's containers are not children of the job.
remove_containers() {
  local engine containers
  read -r engine <"$run/queue/engine" || return 0
  mapfile -t containers < <("$engine" ps --all --quiet --filter "label=jsub.${run##*/}${1:+=$1}")
  if ((${#containers[@]} > 0)); then
    "$engine" kill "${containers[@]}"
    "$engine" rm --force "${containers[@]}"
  fi
} &>/dev/null

# Sets `records` to the files in which task $1 says how it ended. A packed task has one for each cell.
list_records() {
  local cell
  records=("$run/state/task")
  [[ -n $job_array ]] || return 0
  records=()
  for ((cell = $1 * job_pack; cell < ($1 + 1) * job_pack && (job_pack == 1 || cell < job_cells); cell++)); do
    if ((job_pack != 1)) && [[ -n $job_chosen && ,$job_chosen, != *,$cell,* ]]; then
      continue
    fi
    records+=("$run/state/task.$cell")
  done
}

# end_record FILE STATE [LINE]: writes a final state to the record, unless the job has written its own.
end_record() {
  local text='' draft=${1%/*}/.draft.$BASHPID
  [[ -e $1 ]] || draft=$1
  IFS= read -r -d '' text 2>/dev/null <"$1"
  [[ $text != state=@(COMPLETED|FAILED|CANCELLED|TIMEOUT)* ]] || return 0
  printf -v text 'state=%s\n%stime=%(%s)T\n%s\n' "$2" "${text#*$'\n'}" -1 "$3"
  if ! { printf %s "$text" >"$draft"; } 2>/dev/null; then
    rm -f -- "$run/queue/reserve" || return
    printf %s "$text" >"$draft" || return
  fi
  [[ $draft == "$1" ]] || mv -f -- "$draft" "$1"
}

# end_task TASK STATE [LINE]
end_task() {
  local records file
  list_records "$1"
  for file in "${records[@]}"; do end_record "$file" "$2" "$3" || return; done
  echo ENDED >"$run/queue/task.$1"
}

# Gives each task a final state, once the job has no process left. state/task covers those that never started.
close_run() {
  local file state ending unfinished=reason=Lost
  remove_containers ''
  [[ ! -e $run/queue/engine ]] || rm -rf -- "$run/queue/exports"
  for file in "$run"/queue/task.*; do
    [[ -e $file ]] || continue
    read -r state _ <"$file"
    [[ $state != ENDED ]] || continue
    if read_ending "${file##*.}" && [[ $ending != REQUEUED ]]; then
      end_task "${file##*.}" "$ending" || return
    else
      end_task "${file##*.}" FAILED "$unfinished" || return
    fi
  done
  if read_ending_file ending; then
    end_record "$run/state/task" "$ending" || return
  elif [[ ! -e $run/queue/all-started ]]; then
    end_record "$run/state/task" FAILED "$unfinished" || return
  fi
  rm -f -- "${run%/runs/*}/live/${run##*/}" "$run/queue/reserve"
}

# Whether the job has any process, seen by `find_tagged` or in another container. One that has none is closed: it
# may have been lost to a reboot.
is_run_alive() {
  local live
  list_live_tasks
  [[ -n ${pids_of[tag]}${live[*]} ]] && return
  [[ -e ${run%/runs/*}/live/${run##*/} ]] || return 1
  flock --nonblock --conflict-exit-code 9 5 5<>"$run/queue/alive"
  (($? == 9)) && return
  close_run
  return 1
}

# Sets `number` and `tasks` from 812, 812_3, 812_3,4 or 812_[3,4], and opens that job's run.
# An empty `tasks` means all of them.
open_job() {
  local token
  number=${1%%_*} tasks=()
  # shellcheck disable=SC2206
  [[ $1 != *_* ]] || tasks=(${1//[!0-9]/ })
  tasks=("${tasks[@]:1}")
  read -r token <"$in_root/ids/$number" && open_run "$in_root/runs/$token"
} 2>/dev/null
