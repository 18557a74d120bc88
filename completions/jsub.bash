# shellcheck shell=bash
# Completion for jsub in bash. jsub itself gives the answers: first a line with their kind and the word so far, then
# a value and a description on each line.

# Makes `value` safe to insert after the text $1, which may end in an open quote.
_jsub_quote() {
  local character
  case $1 in
    *\') value=${value//\'/\'\\\'\'} ;;
    *\")
      for character in \\ \$ \` \"; do value=${value//"$character"/\\"$character"}; done
      value=${value//!/\"\\!\"}
      ;;
    *) printf -v value %q "$value" ;;
  esac
}

_jsub() {
  local kind word value description kept line=${COMP_LINE:0:COMP_POINT}
  COMPREPLY=()
  {
    IFS=$'\t' read -r kind word
    # readline replaces only what follows the last = or : that is not quoted.
    kept=''
    [[ $word == "$2" || $word != *"$2" ]] || kept=${word%"$2"}
    while IFS=$'\t' read -r value description; do
      [[ $value != *[/=] ]] || compopt -o nospace 2>/dev/null
      value=${value#"$kept"}
      _jsub_quote "${line%"$2"}"
      # Descriptions are added only while bash is listing, and inserts nothing.
      ((${COMP_TYPE:-0} == 63)) && [[ -n $description ]] && value+="  ($description)"
      COMPREPLY+=("$value")
    done
  } < <(command jsub --complete-line "$line" 2>/dev/null)
  [[ $kind != files ]] || compopt -o default 2>/dev/null
  ((${#COMPREPLY[@]} != 1)) || COMPREPLY=("${COMPREPLY[0]%%  (*}")
}

complete -F _jsub jsub
