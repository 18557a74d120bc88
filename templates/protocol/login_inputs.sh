# shellcheck shell=bash disable=SC2016
# Works out from its trace what a login depends on. It prints lines: `watch PATTERN` for files, and `varies REASON` if
# a new login might differ though those files have not changed. Any command that is not known here is such a reason.

# These give the same for as long as the connection lasts.
steady_commands=' : alias arch basename bind break chmod complete continue declare dircolors dirname echo enable eval
  export expr false getopts hostname id lesspipe let local locale mesg nproc popd printf pwd readonly return set shift
  shopt sleep stty tput tr trap true tty typeset ulimit umask unalias uname unset whoami '
# Linux distributions and module systems run these to find their own files and the shell's name.
site_commands=' addto flatpak grepconf.sh hostnamectl lmod locale-check ml_cmd modulecmd ps '

is_listed() {
  [[ -n $1 && $2 == *[[:space:]]"$1"[[:space:]]* ]]
}

note_unwatchable() {
  echo "varies ${file:-the setup} $1"
}

note_pattern() {
  local pattern=$1
  [[ $pattern == /* ]] || pattern=$folder/$pattern
  if [[ $pattern != /@(dev|proc|sys)/* ]]; then
    echo "watch $pattern"
  elif [[ $pattern != /dev/@(null|stdin|tty|fd/*) && $pattern != /proc/@(self/*|[0-9]*|cpuinfo|version) ]]; then
    note_unwatchable "reads $pattern"
  fi
}

# A last slash would make a folder's contents count.
note_paths() {
  local path
  for path; do
    while [[ $path == ?*/ ]]; do path=${path%/}; done
    [[ -z $path || $path == -* ]] || note_pattern "${path//[/[[]}"
  done
}

note_programs() {
  local name entry IFS=:
  for name; do
    [[ $name != -* ]] || continue
    note_paths "$name"
    for entry in $PATH; do note_paths "$entry/$name"; done
  done
}

note_tested_files() {
  while (($# > 1)); do
    [[ $1 != -[b-hkprsuwxGLNOS] ]] || note_paths "$2"
    shift
  done
}

note_listed_folders() {
  local path
  [[ " $*" == *\ [!-]* ]] || set -- .
  for path; do
    [[ $path == -* ]] || note_pattern "${path%/}/"
  done
  note_paths "$@"
}

# Where such a link leads cannot be watched.
has_dangling_link() {
  local path
  for path; do
    [[ $path == /* ]] || path=$folder/$path
    [[ -L $path && ! -e $path ]] && return
  done
}

# note_command NAME ARGUMENT...: fails if it is not known.
note_command() {
  local name=${1##*/}
  shift
  case $name in
    . | source)
      note_loops "$1"
      if [[ $1 == */* ]]; then note_paths "$1"; else note_programs "$1"; fi
      ;;
    \[ | test) note_tested_files "$@" ;;
    cat | cd | cut | head | mkdir | paste | pushd | sed | sort | tail | uniq | wc) note_paths "$@" ;;
    grep) [[ " $* " != *\ -*([!\ ])[rR]* ]] && note_paths "$@" ;;
    ls) [[ " $* " != *\ -*([!\ ])[!1Aadrv\ ]* ]] && note_listed_folders "$@" ;;
    readlink | realpath) ! has_dangling_link "$@" && note_paths "$@" ;;
    awk) [[ $* != *@(system|getline|time|rand|-f)* ]] && note_paths "$@" ;;
    run-parts) [[ " $* " == *' --list '* ]] && note_listed_folders "$@" ;;
    tclsh*) [[ $1 == */modulecmd.tcl && -n $is_site_file ]] ;;
    # As elfutils' debuginfod.sh does.
    find) [[ $1 == /etc/debuginfod ]] && note_pattern "$1/*" ;;
    xargs) [[ $# == 0 || ($* == '-0 cat' && $file == /etc/profile.d/debuginfod.sh) ]] ;;
    hash | type | which) note_programs "$@" ;;
    builtin | command) if [[ $1 == -[vV] ]]; then note_programs "$@"; else note_command "$@"; fi ;;
    read | mapfile | readarray) is_input_known ;;
    conda | mamba | micromamba) [[ $1 == shell* ]] && note_conda "${@:2}" ;;
    *)
      [[ $name == exec && $# == 0 ]] || is_listed "$name" "$steady_commands" ||
        is_listed "${is_site_file:+$name}" "$site_commands"
      ;;
  esac
}

note_written_word() {
  local word=$1
  [[ ! $word =~ ^(~|\$HOME|\$\{HOME\})(/.*) ]] || word=$HOME${BASH_REMATCH[2]}
  [[ $word != '/proc/$$/'* ]] || return 0
  if [[ $word == *[\$\`~\{]* ]]; then note_unwatchable 'computes a path'; else note_pattern "$word"; fi
}

# The trace shows neither redirections nor patterns, so those are taken from the command as it is written.
note_written_command() {
  local text rest word next_word='([^ ()`;|&<>]+)(.*)' redirection='(^|[^<])< *([^ ()`;|&<>]+)(.*)'
  local volatile='(^|[^A-Za-z0-9_])(S?RANDOM|(EPOCH)?SECONDS|EPOCHREALTIME)($|[^A-Za-z0-9_=])|printf.*%\(| -[no]t '
  local comparison='^(case|\[\[|\(\() ' file_text='[(`] *<'
  [[ $1 != *jsub_traced* ]] || return 0
  # bash compiles a regular expression each time, so a pattern goes first.
  [[ $1 != *@(RANDOM|SECONDS|EPOCH|%|-?t )* || ! $1 =~ $volatile ]] ||
    note_unwatchable 'uses the clock or chance'
  [[ ${1#[} == *[\<*?[]* && (! $traced =~ $comparison || $1 =~ $file_text) ]] || return 0
  mask_literals "$1"
  rest=$text
  while [[ $rest =~ $next_word ]]; do
    word=${BASH_REMATCH[1]} rest=${BASH_REMATCH[2]}
    [[ $word != *[*?[]* || $word == *=* || ($word != */* && $traced != @(.|cat|for|ls|source)\ *) ]] ||
      note_written_word "$word"
  done
  while [[ $text =~ $redirection ]]; do
    text=${BASH_REMATCH[3]}
    note_written_word "${BASH_REMATCH[2]}"
  done
}

# is_function NAME INDEX: a function's own commands follow that line. Those of a pipeline may come between.
is_function() {
  local next fields
  for ((next = $2 + 1; next < $2 + 20; next++)); do
    split_fields "${lines[next]}"
    [[ ${fields[2]} == "$1"?( *) && ${fields[2]} != "$functions" ]] && return
    [[ ${fields[5]} != "$1 "* ]] || break
  done
  return 1
}

# note_traced_line INDEX
note_traced_line() {
  local fields words is_site_file=''
  local harmless='^([A-Za-z0-9_]+(\[[^]]*\])?\+?=|(\[\[|\(\(|case|eval|export|for) )'
  local file_test='^\[\[ (! )?-[a-hkprsuwxGLNOS] (.*) \]\] $' saved_pattern="^[A-Za-z0-9_]+='(/[^']*[*?][^']*)' $"
  split_fields "${lines[$1]}"
  local file=${fields[0]} functions=${fields[2]} folder=${fields[3]} written=${fields[4]} traced=${fields[5]}
  [[ $file == "$HOME"/* || " ${fields[1]}" != *\ /@(etc|usr)/* ]] || is_site_file=yes
  [[ " $functions " != *\ @(module|ml)\ * ]] || is_site_file=yes
  # These are traced as they are written, and before BASH_COMMAND is set.
  [[ $traced != @(for|case)\ * ]] || written=$traced
  note_loops "$file"
  note_written_command "$written"
  if [[ $traced == \[\[* && $traced =~ $file_test ]]; then
    note_paths "${BASH_REMATCH[2]}"
    [[ ${BASH_REMATCH[2]} != *\' ]] || { split_traced "${BASH_REMATCH[2]} " && note_paths "${words[@]}"; }
  elif [[ $traced == *[*?]* && $traced =~ $saved_pattern ]]; then
    note_pattern "${BASH_REMATCH[1]}"
  elif [[ $traced == set\ *+@(*([a-z])x|o\ xtrace)* ]]; then
    [[ $written == *__lmod_* ]] || note_unwatchable "turns off bash's trace"
  elif [[ ! $traced =~ $harmless ]]; then
    split_traced "$traced"
    [[ ${words[0]} != @(module|ml) ]] || note_module_names "${words[@]:1}"
    is_listed "${words[0]}" "$steady_commands" || is_function "${words[0]:-?}" "$1" || note_command "${words[@]}" ||
      note_unwatchable "runs ${words[0]}"
  fi
}

# print_login_inputs ENVIRONMENT
print_login_inputs() {
  local lines i LC_ALL=C
  local -A is_searched=()
  mapfile -t lines < <(print_login_trace "$1" | grep -av -e '^$' -e 'BASH_XTRACEFD=8 exec bash')
  note_other_shell "$(echo "$1" | base64 --decode | sed -zn 's/^SHELL=//p' | tr -d '\0')"
  note_loaded_modules
  for i in '' "$HOME"/.{bashrc,bash_profile,bash_login,profile}; do note_loops "$i"; done
  for ((i = 0; i < ${#lines[@]}; i++)); do
    [[ ${lines[i]} != *$'\037: jsub_traced_all ' ]] || break
    note_traced_line "$i"
  done
  if ((i == ${#lines[@]})); then
    echo "varies it could not be traced"
  elif [[ ${lines[*]: -1} != "$(print_hash_of_variables) "* ]]; then
    echo "varies two logins set different variables"
  fi
} 2>/dev/null
