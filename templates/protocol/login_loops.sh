# shellcheck shell=bash disable=SC2016
# The trace shows neither the input of a loop, nor the loop itself if that input is missing. So this reads the files.
# See login_inputs.sh.

# search_start_up_file PATTERN: in `file`, or else in the setup.
search_start_up_file() {
  local path=${file:--}
  [[ $path == @(-|/*) ]] || path=$folder/$path
  [[ $path != /@(dev|proc)/* ]] || return 2
  printf '%s\n' "${in_setup[@]}" | grep -aE "$1" -- "$path"
}

# Whether the traced `read` has a redirection of its own, or can have none at all.
is_input_known() {
  [[ $written != *\<[!\&]* ]] || return 0
  search_start_up_file '<' >/dev/null
  (($? == 1))
}

has_run() {
  [[ ${lines[*]} == *$'\037'"$1"[$' \037']* ]]
}

# Leaves out the functions of file $1 that have not run, and what follows its check for an interactive shell.
note_loops() {
  local file=$1 line function='' end='' guard='^ *\*\) *return|(\$-|PS1).*(&&|\|\|) *return'
  local loop='(^|;)[[:space:]]*(done|fi|esac|[})])([^;|#]*<| *\\$)' comment='^[[:space:]]*#'
  local start='^([[:space:]]*)(function +([^ ({]+)|([^ ($=]+) *\(\))'
  [[ -z ${is_searched[x$file]} ]] || return 0
  is_searched[x$file]=yes
  while IFS= read -r line; do
    [[ ! $line =~ $comment ]] || continue
    if [[ -z $function && $line =~ $start ]]; then
      function=${BASH_REMATCH[3]}${BASH_REMATCH[4]} end=${BASH_REMATCH[1]}\}
      [[ $line != *\;*\}* ]] || end=$line
    fi
    if [[ $line =~ $loop ]] && { [[ -z $function ]] || has_run "$function"; }; then
      note_unwatchable "redirects a loop's input"
    fi
    [[ -n $function || ! $line =~ $guard ]] || break
    [[ $line != "$end"* ]] || function=''
  done < <(search_start_up_file "$loop|$start|$guard|^[[:space:]]*\}")
}
