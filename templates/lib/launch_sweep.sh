# shellcheck shell=bash
# Queues a sweep as one array, or as several where the site's arrays are too small.
# In a rerun, in_chosen has the indexes of the allocations to repeat.
# Requires: lib/resolve_run backend/launch backend/signal
# Inputs: token allocations:number chosen:list throttle dependency held:flag

# indexes_of_part OFFSET SIZE: prints them as sbatch takes them. A rerun may have none in this part.
indexes_of_part() {
  local index list=''
  ((${#in_chosen[@]})) || list=0-$((in_allocations - $1 < $2 ? in_allocations - $1 - 1 : $2 - 1))
  for index in "${in_chosen[@]}"; do
    if ((index >= $1 && index < $1 + $2)); then
      list+=${list:+,}$((index - $1))
    fi
  done
  echo "$list"
}

# The parts are held until all are queued, so that the sweep runs whole or not at all.
# state/parts gets the size of a part, and the id of each. A part with no cells repeats the first id.
launch_sweep() {
  local run=$1 size offset indexes places='' parts=() after first='' cluster
  size=$(scheduler_array_limit)
  if ((in_allocations <= size)); then
    scheduler_launch "$run" 0
    return
  fi
  for ((offset = 0; offset < in_allocations; offset += size)); do
    indexes=$(indexes_of_part "$offset" "$size")
    if [[ -z $indexes ]]; then
      places+=' none'
      continue
    fi
    # A limit on how many run at once applies within one array, so the parts then run one after another.
    after=${in_throttle:+${id:+${in_dependency:+$in_dependency,}afterany:${id%;*}}}
    launch_output=part scheduler_launch "$run" "$offset" --hold --array="$indexes${in_throttle:+%$in_throttle}" \
      ${after:+"--dependency=$after"}
    launch_output=part read_launched_id "$run"
    [[ -n $id ]] || break
    first=${first:-$id}
    parts+=("${id%;*}") places+=" ${id%;*}"
    echo "$in_token" 1<>"$in_root/ids/${id%;*}"
  done
  mv -f -- "$run/part.err" "$run/sbatch.err"
  : >"$run/sbatch.out"
  cluster=${first#"${first%;*}"} cluster=${cluster#;}
  if [[ -n $id ]] &&
    echo "$size${places//none/${parts[0]}}" >"$run/state/parts" &&
    echo "$first" >"$run/sbatch.out"; then
    [[ -n $in_held ]] || scheduler_signal release "$cluster" "${parts[@]}"
    return
  fi
  ln -sT void "$run/owner"
  mapfile -t parts < <(
    scheduler_live_runs | while read -r id after; do
      [[ $after != "$in_token" ]] || echo "$id"
    done
  )
  ((${#parts[@]} == 0)) || scheduler_signal cancel "$cluster" "${parts[@]}"
  return 1
}
