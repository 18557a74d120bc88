# shellcheck shell=bash
# Finds out what became of a submit whose reply was lost.
# Requires: lib/store lib/resolve_run
# Inputs: token

was_submit_killed() {
  local host process
  read -r host process <"$in_root/recent/$in_token" && [[ $host == "$HOSTNAME" ]] && ! kill -0 "$process"
} 2>/dev/null

await_submit() {
  # The submit writes `rc` last, or `launch` if it only stages a job of a pipeline.
  for _ in {1..300}; do
    # Opening the folder shows what a submit on another login node has made.
    : 2>/dev/null <"$run" || [[ -d $run ]] || return 0
    [[ -e $run/rc || -e $run/launch || -L $run/owner || -s $run/state/id ]] && break
    was_submit_killed && break
    sleep 0.2
  done
  resolve_run "$in_token"
  return 0
}

main() {
  local run=$in_root/runs/$in_token
  open_store
  # The submit and this lookup race to make the folder. If the lookup wins, no job can ever be queued for the run.
  # A submit that was rejected removes its run, perhaps just now.
  for _ in 1 2; do
    if mkdir -m 700 -- "$run" 2>/dev/null && ln -sT void "$run/owner"; then
      return 0
    elif [[ -d $run ]]; then
      await_submit
      return 0
    fi
  done
  cannot_write "$in_root/runs"
}
