# shellcheck shell=bash
# Queues a sweep as one array, or as several where the site's arrays are too small.
# Inputs: in_allocations, in_throttle, in_dependency, in_held.

# The parts are held until all are queued, so that the sweep runs whole or not at all.
# state/parts gets the size of a part, and the id of each.
launch_sweep() {
  local run=$1 size offset count parts=() after first='' cluster
  size=$(scheduler_array_limit)
  if ((in_allocations <= size)); then
    scheduler_launch "$run" 0
    return
  fi
  for ((offset = 0; offset < in_allocations; offset += size)); do
    count=$((in_allocations - offset < size ? in_allocations - offset : size))
    # A limit on how many run at once holds within one array, so the parts then take turns.
    after=${in_throttle:+${id:+${in_dependency:+$in_dependency,}afterany:${id%;*}}}
    launch_output=part scheduler_launch "$run" "$offset" --hold --array="0-$((count - 1))${in_throttle:+%$in_throttle}" \
      ${after:+"--dependency=$after"}
    launch_output=part read_launched_id "$run"
    [[ -n $id ]] || break
    first=${first:-$id}
    parts+=("${id%;*}")
    echo "$in_token" 1<>"$in_root/ids/${id%;*}"
  done
  mv -f -- "$run/part.err" "$run/sbatch.err"
  : >"$run/sbatch.out"
  cluster=${first#"${first%;*}"} cluster=${cluster#;}
  if [[ -n $id ]] && echo "$size ${parts[*]}" >"$run/state/parts" && echo "$first" >"$run/sbatch.out"; then
    [[ -n $in_held ]] || scheduler_signal release "$cluster" "${parts[@]}"
    return
  fi
  ln -sT void "$run/owner"
  mapfile -t parts < <(scheduler_live_runs | while read -r id after; do [[ $after != "$in_token" ]] || echo "$id"; done)
  ((${#parts[@]} == 0)) || scheduler_signal cancel "$cluster" "${parts[@]}"
  return 1
}
