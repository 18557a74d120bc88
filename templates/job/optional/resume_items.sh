# shellcheck shell=bash
# Decides what a later attempt keeps of the items that have finished, and which of them it runs again.

# Whether the item $1 only sets up the shell. Such things as limits are not saved.
jsub_sets_up_shell() {
  local words='export|unset|source|\.|module|ml|set|shopt|declare|ulimit|umask|trap|eval'
  local command='^(('$words')[[:space:]]|[[:alnum:]_]+=\()[^;&|]*$' definition='^(function |[[:alnum:]_]+ *\(\))'
  local quoted_trap='^trap +"[^"]*"[^;&|]*$'
  [[ $1 =~ $command || $1 =~ $definition || $1 =~ $quoted_trap ]]
}

# Whether the item $1 only takes the pid of the program before it, or waits until that is ready.
jsub_follows_start() {
  local idles=$'((echo|sleep) [^;&|\n]*[;\n]?[[:space:]]*)'
  local loop='(timeout .*)?(until|while) .*[[:space:];]do[[:space:]]+'
  local waits="^($loop$idles+done[\"']?;?[[:space:]]*)?$idles*\$"
  [[ ${1%%'$!'*} != @("$1"|*'&'*) || ($1 == *sleep* && $1 =~ $waits) ]]
}

# Sets jsub_items to the commands in its arguments, with `:` for those that need not run again.
jsub_skip_done_items() {
  local jsub_i jsub_item jsub_start='' jsub_kills='^p?kill ([^;&|]|\|\| *(true|:)$|[0-9>]&|&>)*$'
  jsub_items=("$@")
  for ((jsub_i = 0; jsub_i < ${JSUB_FIRST_ITEM:-0}; jsub_i++)); do
    jsub_item=${jsub_items[jsub_i]}
    if [[ $JSUB_BACKGROUND_ITEMS == *" $jsub_i "* ]]; then
      jsub_start=recent
    elif [[ -n $jsub_start && $jsub_item =~ $jsub_kills ]]; then
      # Its program was slow to end, and so has been started again.
      jsub_items[jsub_i]="{ $jsub_item; } 2>/dev/null || :"
    elif [[ $jsub_start == recent ]] && jsub_follows_start "$jsub_item"; then
      continue
    elif ! jsub_sets_up_shell "$jsub_item"; then
      jsub_items[jsub_i]=: jsub_start=${jsub_start:+earlier}
    fi
  done
}

# jsub_print_shell_state ARGUMENT...: prints shell code that restores the variables, functions, options and traps
# which the items so far have set. The first call records the initial values.
jsub_print_shell_state() {
  local jsub_name
  for jsub_name in $(compgen -v); do
    case $jsub_name in
      _ | jsub_* | PWD | OLDPWD | BASH* | *RANDOM | SECONDS | EPOCH*) continue ;;
      LINENO | FUNCNAME | PIPESTATUS | SHELLOPTS | DIRSTACK | HISTCMD) continue ;;
    esac
    ((jsub_count > 0)) || jsub_initial[$jsub_name]=x${!jsub_name-}
    [[ ${jsub_initial[$jsub_name]:-} == "x${!jsub_name-}" ]] || declare -p "$jsub_name"
  done
  for jsub_name in "${!jsub_initial[@]}"; do declare -p "$jsub_name" &>/dev/null || echo "unset $jsub_name"; done
  for jsub_name in $(compgen -A function); do [[ $jsub_name == jsub_* ]] || declare -f "$jsub_name"; done
  printf 'set --'
  (($# == 0)) || printf ' %q' "$@"
  echo
  # Listing the traps makes a shell catch every signal, so that it would look like a program that handles ours.
  (trap -p)
  shopt -p
  set +o
}
declare -A jsub_initial
