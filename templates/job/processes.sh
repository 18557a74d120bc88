# shellcheck shell=bash
# Finds a job's processes on this node. They carry JSUB_TAG, or descend from one that does.

declare -gA jsub_tagged=()

# jsub_pause SECONDS: like sleep, without starting a process.
jsub_pause() {
  [[ -n $jsub_idle_fd ]] || exec {jsub_idle_fd}<> <(:)
  read -r -t "$1" -u "$jsub_idle_fd" || :
}

# One host may run several Slurm nodes, so the node's name must match too.
jsub_has_tag() {
  local entry found=0
  while IFS= read -r -d '' entry; do
    [[ $entry == "JSUB_TAG=$JSUB_TAG" || $entry == "SLURMD_NODENAME=$SLURMD_NODENAME" ]] || continue
    ((++found == 2)) && return
  done 2>/dev/null <"/proc/$1/environ"
  return 1
}

# jsub_find_processes [PID]: sets jsub_top_of, by pid, to the topmost of the job's processes above each one, and
# jsub_ticks_of to the CPU time of each with its ended children. PID counts as tagged; the caller's own do not.
jsub_find_processes() {
  local file line fields pid above top key parent_of=() is_tagged=()
  local -A known=()
  jsub_top_of=() jsub_ticks_of=()
  for file in /proc/[0-9]*/stat; do
    [[ -O $file ]] && IFS= read -r line 2>/dev/null <"$file" || continue
    # shellcheck disable=SC2206
    pid=${line%% *} fields=(${line##*) })
    [[ ${fields[0]} == [A-Y] ]] || continue
    parent_of[pid]=${fields[1]} jsub_ticks_of[pid]=$((fields[11] + fields[12] + fields[13] + fields[14]))
    # The environment changes only on exec, which also changes the code addresses in this key.
    key=$pid.${fields[19]}.${fields[23]}.${fields[24]}
    known[$key]=${jsub_tagged[$key]}
    if [[ -z ${known[$key]} ]]; then
      jsub_has_tag "$pid"
      known[$key]=$?
    fi
    [[ ${known[$key]} != 0 && $pid != "$1" ]] || is_tagged[pid]=yes
  done
  jsub_tagged=()
  for key in "${!known[@]}"; do jsub_tagged[$key]=${known[$key]}; done

  for pid in "${!parent_of[@]}"; do
    top=''
    for ((above = pid; above > 1; above = parent_of[above])); do
      ((above != BASHPID)) || continue 2
      [[ -z ${is_tagged[above]} ]] || top=$above
    done
    [[ -z $top ]] || jsub_top_of[pid]=$top
  done
}
