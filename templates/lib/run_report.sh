# shellcheck shell=bash
# Reads what a run's state folder says, with few operations on the shared disk.
# Arguments: scope
# Sections: records:map

# A caller sets this if it needs neither the paths of the tasks' logs nor a stamp.
only_states=''

# Adds to `report` the runs that have repeated cells of run $1, or of the one whose cells its record $2 repeats.
add_reruns() {
  local origin=$1 reruns pattern='"origin":"([0-9a-f-]+)"'
  [[ ! $2 =~ $pattern ]] || origin=${BASH_REMATCH[1]}
  reruns=("$in_root/reruns/$origin".*)
  report+=("$1" reruns "${reruns[*]##*.}")
}

# note_ending STATE STATUS ID: counts the task in `sure`, or notes its job, which sacct may have to be asked about.
note_ending() {
  if [[ $1 == COMPLETED || ($1 == FAILED && $2 != 137) ]]; then
    ((++sure))
  elif [[ -n $3 ]]; then
    other_ids[${3%_*}]=yes
  fi
}

# Adds the file $2 of run $1, whose state folder is the current one, to `report`.
add_file() {
  local text='' count='"tasks":([0-9]+)' line record=$'^state=([A-Z_]*)\nstatus=([0-9]*)\n.*\nid=([0-9_]*)\n'
  IFS= read -r -d '' text 2>/dev/null <"$2"
  report+=("$1" "$2" "$text")
  case $2 in
    record)
      [[ $text == *'"tasks":1,'* || ! $text =~ $count ]] || tasks=${BASH_REMATCH[1]}
      [[ $in_scope != @(ids|latest*) ]] || add_reruns "$1" "$text"
      ;;
    task*) [[ ! $text =~ $record ]] || note_ending "${BASH_REMATCH[@]:1}" ;;
    cancel) is_cancelled=yes ;;
    requeue*) is_requeued=yes ;;
    accounted) [[ $text != *$'\n' ]] || is_accounted=yes ;;
    parts) for line in ${text#* }; do other_ids[$line]=yes; done ;;
    arrays) while read -r line _; do other_ids[$line]=yes; done < <(printf %s "$text") ;;
  esac
}

# Prints those of the names in its input that need a closer look, and then how many summaries say COMPLETED.
# A sweep may have 200,000 names, which is too many for bash. They are sorted, so the summaries come first.
filter_state_names() {
  awk -v RS=/ -F '[.,]' '
    $1 == "ended" { is_summarised[$2] = 1 }
    $1 == "ended" && $3 == "COMPLETED" { completed++; next }
    $1 != "task" || !($2 in is_summarised) { print }
    END { print "completed=" (completed + 0) }'
}

# Reports the tasks of run $1 that have a summary. A list gets just the summaries, and so reads no file for them.
add_summarised_tasks() {
  if [[ $in_scope == @(ids|latest*) && -z $only_states ]]; then
    section "records $1"
    printf %s "$listing" | awk -v RS=/ -F '[.,]' '$1 == "ended" { print "task." $2 }' |
      xargs grep --text --null --null-data --with-filename --no-messages '' |
      gzip -1
  else
    report+=("$1" summaries "$(printf %s "$listing" | awk -v RS=/ '/^ended[.]/')")
  fi
}

# read_run_state TOKEN: sets `report` to triples of the token, a file's name and its text, and more_ids to other jobs of
# the run. Succeeds if the files say for sure how each of its tasks ended.
read_run_state() {
  local name listing names=() sure=0 tasks=1 is_cancelled='' is_requeued='' is_accounted=''
  local summary='^[^,]*,([A-Z_]*),([0-9]*),[0-9]*,([0-9_]*),'
  local -A other_ids=()
  report=("$1" id "${job_of[$1]}")
  ! cd -- "$in_root/runs/$1/state" 2>/dev/null || names=(*)
  # bash would write each line by itself.
  printf -v listing %s/ "${names[@]}"
  if [[ $listing == *ended.* ]]; then
    add_summarised_tasks "$1"
    mapfile -t names < <(printf %s "$listing" | filter_state_names)
  fi
  for name in "${names[@]}"; do
    case $name in
      id) ;;
      completed=*) ((sure += ${name#*=})) ;;
      ended.*) [[ ! $name =~ $summary ]] || note_ending "${BASH_REMATCH[@]:1}" ;;
      cells) [[ $in_scope != @(ids|latest*) ]] || add_file "$1" "$name" ;;
      *) add_file "$1" "$name" ;;
    esac
  done
  more_ids=${!other_ids[*]}
  [[ -n $is_accounted || (-z $is_requeued && (-n $is_cancelled || $sure -ge $tasks)) ]]
}
