# shellcheck shell=bash disable=SC2034
# Slurm forwards X11 only to an allocation that was made from the display's own session, so sbatch cannot make it.
# Inputs: in_allocation[] (srun's options), in_project.

allocate_with_x11() {
  local run=$in_root/runs/$in_token holder id
  [[ -n $DISPLAY ]] || { echo "jsub: the login node does not forward X11" >&2 && return 1; }
  (slurm_run --x11 --chdir="$run" "${in_allocation[@]}" /bin/bash "$run/job.sh" "$run" 0) </dev/null &
  holder=$!
  trap 'kill "$holder"; exit 130' HUP INT TERM
  until [[ -s $run/entry ]] || ! kill -0 "$holder" 2>/dev/null; do sleep 0.1; done
  settle_run "$in_token" >/dev/null
  echo 0 >"$run/rc"
  in_id=$id
  # The allocation lasts only as long as its srun.
  trap wait EXIT
  [[ -s $run/entry ]]
}
