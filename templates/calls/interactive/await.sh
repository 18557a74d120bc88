# shellcheck shell=bash
# Waits until a job can be entered, and reports its state meanwhile. If in_owned, a disconnect cancels the job.
# With in_once, it only looks.
# Requires: lib/steps lib/session_file
# Inputs: token cell id cluster owned:flag wants_jupyter:flag once:flag
# Sections: jupyter ended:flag not_yet:flag

# Opening a file, as `read` does, makes NFS look at its size afresh.
is_ready() {
  local servers server
  [[ $record == state=RUNNING ]] && read_entry 2>/dev/null || return
  [[ -n $in_wants_jupyter ]] || return 0
  servers=("$run"/jupyter/jpserver-*.json)
  ((${#servers[@]})) && server=$(<"${servers[0]}") && [[ -n $server ]] || return
  section jupyter && printf %s "$server"
}

main() {
  local run=$in_root/runs/$in_token tick next=10 record seen='' state job node first_task gpus
  trap '' PIPE HUP
  for ((tick = 0; ; tick++)); do
    record=''
    : <"$run/state" && read -r record 2>/dev/null <"$run/state/task${in_cell:+.$in_cell}"
    is_ready && write_session_file && return 0
    if [[ -n $in_once ]]; then
      section not_yet
      return 0
    fi
    [[ $record == "$seen" || $record == state=RUNNING ]] || next=$tick
    seen=$record
    if ((tick >= next)); then
      next=$((tick + (tick < 500 ? 50 : tick < 3000 ? tick / 10 : 300)))
      state=$(scheduler_state "$in_id" "$in_cluster")
      if [[ -n $state && $state != @(PENDING|RUNNING|CONFIGURING|SUSPENDED|REQUEUE)* ]]; then
        section ended
        return 0
      fi
      section stream
      echo "$state"
    fi
    read -r -t 0.1
    (($? > 128)) || break
  done
  [[ -z $in_owned ]] || cancel_job
}
