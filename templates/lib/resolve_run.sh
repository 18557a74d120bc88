# shellcheck shell=bash
# Decides once and for all whether a run has a job.
# Requires: lib/store backend/queue
# Inputs: project
# Sections: id?

# Sets `id` from what the launch printed in run folder $1. Plugins print there too, so only a whole line counts.
read_launched_id() {
  local line pattern='^[0-9]+(;[A-Za-z0-9_.-]+)?$' file=$1/${launch_output:-sbatch}.out
  id=''
  [[ -r $file ]] || return 0
  while IFS= read -r line; do [[ $line =~ $pattern ]] && id=$line; done <"$file"
}

# Reports the job of run $1 in the section `id`, or makes sure that no job ever runs for it.
resolve_run() {
  local run=$in_root/runs/$1 listed token is_new=yes
  [[ ! -s $run/state/id ]] || is_new=''
  read_launched_id "$run"
  if [[ -z $id ]]; then
    while read -r listed token; do
      [[ $token == "$1" ]] && id=$listed
    done < <(scheduler_live_runs 2>/dev/null)
  fi
  # A job may still be on its way. It runs only if it is first to make this link.
  if [[ -z $id ]] && ! ln -sT void "$run/owner" 2>/dev/null; then
    [[ -L $run/owner || ! -d $run ]] || cannot_write "$run"
    read_id "$1"
  fi
  if [[ -z $id || (-L $run/owner && $(readlink -- "$run/owner") == void) ]]; then
    rm -f -- "$run/secrets" "$in_root/recent/$1"
    return 1
  fi
  if [[ -n $is_new ]]; then
    echo "$1" 1<>"$in_root/latest/$in_project"
    echo "$1" 1<>"$in_root/latest/any"
  fi
  record_id "$1" "$id"
  section id
  printf %s "$id"
  return 0
}
