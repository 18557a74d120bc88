# shellcheck shell=bash disable=SC2016
# Works out from its trace what a login depends on. It prints lines: `watch PATTERN` for files, and `varies REASON` if
# a new login might differ though those files have not changed. Any command that is not known here is such a reason.

# These give the same for as long as the connection lasts.
steady_commands=' : alias arch basename bind break complete continue declare dircolors dirname echo enable eval export
  expr false getopts hostname id lesspipe let local locale mesg nproc popd printf pwd readonly return set shift shopt
  sleep stty tput tr trap true tty typeset ulimit umask unalias uname unset whoami '
# Linux distributions and module systems run these to find their own files and the shell's name.
sites_commands=' addto flatpak grepconf.sh hostnamectl lmod locale-check ml_cmd modulecmd ps tclsh '

is_listed() {
  [[ -n $1 && $2 == *[[:space:]]"$1"[[:space:]]* ]]
}

note_pattern() {
  local pattern=$1
  [[ $pattern == /* ]] || pattern=$folder/$pattern
  if [[ $pattern != /@(dev|proc|sys)/* ]]; then
    echo "watch $pattern"
  elif [[ -z $is_sites && $pattern != /dev/null ]]; then
    echo "varies it reads $pattern"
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
  local name folders
  IFS=: read -ra folders <<<"$PATH"
  for name; do
    [[ $name == -* ]] || note_paths "$name" "${folders[@]/%//$name}"
  done
}

# The trace shows neither redirections nor patterns, so a word of those is taken as it is written.
note_written_word() {
  local word=${1//[\"\)]/}
  [[ ! $word =~ ^(~|\$HOME|\$\{HOME\})(/.*) ]] || word=$HOME${BASH_REMATCH[2]}
  if [[ $word != *[\$\`\'~\{]* ]]; then
    note_pattern "$word"
  elif [[ -z $is_sites ]]; then
    echo "varies a path in ${file:-the setup} is computed"
  fi
}

note_written_text() {
  local text=$written word words quoted="^([^'\"]*(\"[^\"]*\"[^'\"]*)*)'[^']*'(.*)"
  local redirection='(^|[^<])< *(("[^"]*"|[^ <(&])+)(.*)' trimming='(.*)\$\{[^}]*[*?][^}]*\}(.*)'
  local clock='%\(|EPOCH|SECONDS| -[no]t ' comparison='^(case|\[\[|\(\() ' file_text='[(`] *<'
  [[ ! $text =~ $clock ]] || echo "varies ${file:-the setup} reads the clock"
  [[ $text == *[\<*?]* && (! $traced =~ $comparison || $text =~ $file_text) ]] || return 0
  while [[ $text =~ $quoted ]]; do text=${BASH_REMATCH[1]}\$quoted${BASH_REMATCH[3]}; done
  while [[ $text =~ $trimming ]]; do text=${BASH_REMATCH[1]}\$trimmed${BASH_REMATCH[2]}; done
  read -ra words <<<"${text//\$[?*]/}"
  for word in "${words[@]}"; do
    [[ $word != *[*?]* || ($word != */* && $traced != for\ *) || $word == *=[!\(]* ]] || note_written_word "${word#*=(}"
  done
  while [[ $text =~ $redirection ]]; do
    text=${BASH_REMATCH[4]}
    note_written_word "${BASH_REMATCH[2]}"
  done
}

# Sets `words` to those of a traced command, without bash's quotes. Nothing in it is run.
split_traced() {
  local rest=$1 word='' decoded piece="^('([^']*)'|[$]'(([^'\\]|\\\\.)*)'|\\\\(.)|([^ '\\$]+))( ?)(.*)"
  words=()
  while [[ $rest =~ $piece ]]; do
    printf -v decoded %b "${BASH_REMATCH[3]}"
    word+=${BASH_REMATCH[2]}$decoded${BASH_REMATCH[5]}${BASH_REMATCH[6]} rest=${BASH_REMATCH[8]}
    [[ -z ${BASH_REMATCH[7]} ]] || words+=("$word") word=''
  done
}

note_tested_files() {
  while (($# > 1)); do
    [[ $1 != -[b-hkprsuwxGLNOS] ]] || note_paths "$2"
    shift
  done
}

note_read_files() {
  local path
  note_paths "$@"
  for path; do
    [[ $path != /* ]] && path=$folder/$path
    [[ ! -d $path ]] || note_pattern "${path%/}/*"
  done
}

# What `conda activate` and its like read.
note_conda() {
  note_paths "$HOME"/.{condarc,mambarc,conda/{environments.txt,.condarc,condarc},config/conda/{.,}condarc}
  [[ -z $CONDA_EXE ]] || note_paths "${CONDA_EXE%/*/*}"/{.condarc,conda-meta/history}
  [[ -n $CONDA_PREFIX ]] || return 0
  note_paths "$CONDA_PREFIX"/conda-meta/{history,state}
  note_pattern "$CONDA_PREFIX/etc/conda/*/*"
}

# note_command NAME ARGUMENT...: fails if it is not known.
note_command() {
  local name=${1##*/}
  shift
  case $name in
    . | source) if [[ $1 == */* ]]; then note_paths "$1"; else note_programs "$1"; fi ;;
    \[ | test) note_tested_files "$@" ;;
    cd | pushd | mkdir | readlink | realpath) note_paths "$@" ;;
    cat | cut | grep | head | ls | paste | sed | sort | tail | uniq | wc) note_read_files "$@" ;;
    awk | find | run-parts) [[ -n $is_sites ]] && note_read_files "$@" ;;
    hash | type | which) note_programs "$@" ;;
    builtin | command) if [[ $1 == -[vV] ]]; then note_programs "$@"; else note_command "$@"; fi ;;
    # The trace does not show the input of a loop.
    read | mapfile | readarray) [[ -n $is_sites ]] || ! print_text_of "$file" | grep -qE '(done|fi|esac|[})]) *<' ;;
    conda | mamba | micromamba) [[ $1 == shell* ]] && note_conda ;;
    exec | xargs) (($# == 0)) || [[ -n $is_sites ]] ;;
    *) is_listed "$name" "$steady_commands" || is_listed "${is_sites:+${name%%[0-9]*}}" "$sites_commands" ;;
  esac
}

print_text_of() {
  if [[ -n $1 ]]; then cat -- "$1"; else printf '%s\n' "${in_setup[@]}"; fi
}

# note_traced_line LINE NEXT_LINE
note_traced_line() {
  local file files functions folder written traced next_functions words is_sites=''
  local harmless='^([A-Za-z0-9_]+(\[[^]]*\])?\+?=|(\[\[|\(\(|case|eval|export|for) )'
  local file_test='^\[\[ (! )?-[a-hkprsuwxGLNOS] (.*) \]\] $'
  IFS=$'\037' read -r file files functions folder written traced <<<"$1"
  [[ $file == "$HOME"/* || " $files" != *\ /@(etc|usr)/* ]] || is_sites=yes
  [[ " $functions " != *\ @(module|ml)\ * ]] || is_sites=yes
  # These are traced as they are written, and before BASH_COMMAND is set.
  [[ $traced != @(for|case)\ * ]] || written=$traced
  note_written_text
  if [[ $traced =~ $file_test ]]; then
    note_paths "${BASH_REMATCH[2]}"
    [[ ${BASH_REMATCH[2]} != *\' ]] || { split_traced "${BASH_REMATCH[2]} " && note_paths "${words[@]}"; }
  elif [[ $traced == set\ *+@(*([a-z])x|o\ xtrace)* ]]; then
    [[ -n $is_sites || $written == *__lmod_* ]] || echo "varies ${file:-the setup} turns off bash's trace"
  elif [[ ! $traced =~ $harmless ]]; then
    split_traced "$traced"
    IFS=$'\037' read -r _ _ next_functions _ <<<"$2"
    # A function's own commands follow.
    [[ $next_functions == "${words[0]:-?}"?( *) && $next_functions != "$functions" ]] || note_command "${words[@]}" ||
      echo "varies ${file:-the setup} runs ${words[0]}"
  fi
}

# Only bash is traced, so the files of another login shell, $1, must do no more than set variables and print.
note_other_shells_files() {
  local files=() plain='alias|echo|export|limit|printf|read|set|setenv|umask|unset|unsetenv|[A-Za-z0-9_]+=[^ ]*'
  case $1 in
    */bash | */sh | */dash) return ;;
    *csh) files=("$HOME"/.{cshrc,tcshrc}) ;;
    */zsh) files=("$HOME/.zshenv") ;;
    */fish) files=("$HOME"/.config/fish/{config.fish,conf.d/*.fish}) ;;
    *) echo "varies $1 cannot be traced" ;;
  esac
  cat -- /dev/null "${files[@]}" | grep -avE '^\s*(#|$)' | sed -E 's/\$<//; s/= \(/=/; s/;|&&/\n/g' |
    grep -aqvE "^\s*($plain)(\s[^\`(|<*]*)?$" && echo "varies the start-up files of $1 cannot be traced"
}

# A module's folder changes with its default and with each new version.
note_modules() {
  local files path
  local lua='\b(capture|subprocess|execute|dofile|source_sh|io\.\w+|os\.date) *[({]'
  local tcl='\[(exec|open|clock)|^\s*source'
  IFS=: read -ra files <<<"$_LMFILES_"
  for path in "${files[@]}"; do
    printf 'watch %s\n' "$path" "${path%/*}/" "${path%/*}/.[mv]*"
    ! grep -qE "$lua|$tcl" -- "$path" || echo "varies the module $path reads more than its own file"
  done
}

# print_login_inputs ENVIRONMENT
print_login_inputs() {
  local lines i
  mapfile -t lines < <(print_login_trace "$1" | grep -av -e '^$' -e 'BASH_XTRACEFD=8 exec bash')
  note_other_shells_files "$(echo "$1" | base64 --decode | sed -zn 's/^SHELL=//p' | tr -d '\0')"
  note_modules
  for ((i = 0; i < ${#lines[@]}; i++)); do
    [[ ${lines[i]} != *$'\037: jsub_traced_all ' ]] || break
    LC_ALL=C note_traced_line "${lines[i]}" "${lines[i + 1]}"
  done
  if ((i == ${#lines[@]})); then
    echo "varies it could not be traced"
  elif [[ ${lines[*]: -1} != "$(print_hash_of_variables) "* ]]; then
    echo "varies two logins set different variables"
  fi
} 2>/dev/null
