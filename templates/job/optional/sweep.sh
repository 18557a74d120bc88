# shellcheck shell=bash
# Gives each cell of a sweep its values, and runs several cells in one allocation.
# Requires: backend/job_feed

# jsub_export_cell env|flags|overrides|none: state/cells has a line of keys, and then a line for each cell.
jsub_export_cell() {
  local jsub_lines jsub_keys jsub_values jsub_i jsub_key
  {
    IFS=$'\037' read -ra jsub_keys
    mapfile -t -s "$JSUB_CELL" -n 1 jsub_lines
  } <"$JSUB_RUN/state/cells"
  ((${#jsub_lines[@]})) || jsub_die "the sweep has no cell $JSUB_CELL"
  IFS=$'\037' read -ra jsub_values < <(printf '%s\n' "${jsub_lines[0]}")
  # Programs divide their work by these, so they describe the whole sweep even if it was queued in parts.
  if ((jsub_pack == 1)); then
    [[ $jsub_role != @(part|after.*) ]] || read -r SLURM_ARRAY_JOB_ID _ 2>/dev/null <"$JSUB_RUN/state/arrays"
    export SLURM_ARRAY_TASK_ID=$JSUB_CELL SLURM_ARRAY_TASK_COUNT=$jsub_cells
    export SLURM_ARRAY_TASK_MIN=0 SLURM_ARRAY_TASK_MAX=$((jsub_cells - 1))
  fi
  [[ $1 != none ]] || return 0
  for jsub_i in "${!jsub_keys[@]}"; do
    jsub_key=${jsub_keys[jsub_i]}
    [[ $jsub_key == *[!A-Za-z0-9_]* ]] || jsub_cell_variables+=("$jsub_key=${jsub_values[jsub_i]}")
    case $1 in
      flags) jsub_arguments+=("--$jsub_key" "${jsub_values[jsub_i]}") ;;
      overrides) jsub_arguments+=("$jsub_key=${jsub_values[jsub_i]}") ;;
    esac
  done
  ((${#jsub_cell_variables[@]} == 0)) || export "${jsub_cell_variables[@]}"
}

# jsub_watch_pack BODY: each cell has its own log, record and status. The allocation fails if any does.
jsub_watch_pack() {
  local jsub_first=$((JSUB_CELL * jsub_pack)) jsub_pid jsub_pids=() jsub_status=0
  trap 'jsub_signalled=yes; kill $(jobs -pr) 2>/dev/null' TERM
  trap : USR1 USR2
  [[ -z $JSUB_RELAYED ]] || trap 'kill -s "$JSUB_RELAYED" $(jobs -pr) 2>/dev/null' "$JSUB_RELAYED"
  for ((JSUB_CELL = jsub_first; JSUB_CELL < jsub_first + jsub_pack && JSUB_CELL < jsub_cells; JSUB_CELL++)); do
    [[ -z $jsub_chosen || ,$jsub_chosen, == *,$JSUB_CELL,* ]] || continue
    (
      if [[ -f $jsub_stdout ]]; then
        jsub_stdout+=.cell$JSUB_CELL jsub_stderr+=.cell$JSUB_CELL
        exec >>"$jsub_stdout"
        [[ ! -f ${jsub_stderr%.*} ]] || exec 2>>"$jsub_stderr"
      fi
      # After a preemption, a cell that has completed does not run again.
      jsub_read_last_record
      [[ $jsub_last_state != COMPLETED || -e $JSUB_RUN/state/requeue ]] || set -- true
      jsub_watch "$1"
    ) &
    jsub_pids+=($!)
  done
  for jsub_pid in "${jsub_pids[@]}"; do jsub_wait "$jsub_pid" || jsub_status=$?; done
  return "$jsub_status"
}
