# shellcheck shell=bash
# Tells what traps a running shell has. bash catches INT by itself, and for a trap on EXIT all signals, even VTALRM.
# Only its text can then tell.
# Requires: job/signals

# Prints what the shell $1 runs, without its lines of comment: a script, an argument or the job's items.
jsub_print_shell_text() {
  {
    [[ ! -f /proc/$1/fd/255 ]] || cat "/proc/$1/fd/255"
    cat "/proc/$1/cmdline"
    grep -z ^JSUB_COMMAND_ "/proc/$1/environ"
  } | tr '\0' '\n' | grep -av '^\s*#'
}

jsub_has_exit_trap() {
  jsub_has_in_mask "$1" SigCgt 26
}

# Whether the shell $1 has a trap on the job's signal. One whose signal is a variable counts too.
jsub_traps_signal() {
  local quote="[\"']?" gap=$'([[:blank:]]|\\\\\n)+' single_quoted="'[^']*'" double_quoted='"(\\.|[^"\\])*"'
  local action="($single_quoted|$double_quoted|\\\\.|[^[:space:];\\\\\"'])+"
  local names="(SIG|sig)?($JSUB_SIGNAL|${JSUB_SIGNAL,,})|$jsub_number"
  local pattern="\\<trap$gap(--$gap)?$action($gap${quote}[[:alnum:]]+$quote)*$gap$quote(($names)\\>|[\$])"
  jsub_handles_signal "$1" || return
  [[ $JSUB_SIGNAL != INT ]] && ! jsub_has_exit_trap "$1" && return
  [[ $(jsub_print_shell_text "$1") =~ $pattern ]]
}

# Whether the shell $1 has a trap on EXIT that looks at the status, which only a trap's or a function's first command
# can. The test that jsub adds to pipelines does not count.
jsub_reads_status_at_exit() {
  local text pattern=$'(\\<trap +["\']|(\\(\\)|function +\\w+)\\s*\\{)\\s*[^;\n]*\\$\\?'
  jsub_has_exit_trap "$1" && text=$(jsub_print_shell_text "$1") && [[ ${text//'$? != 141'/} =~ $pattern ]]
}

jsub_has_pipefail() {
  [[ $(jsub_print_shell_text "$1") == *@(pipefail|JSUB_COMMAND_)* ]]
}
