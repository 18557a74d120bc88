# shellcheck shell=bash disable=SC2016
# Takes the lines of a trace apart. Nothing in them is run.

# Sets `fields`. A here-string would write values to disk.
split_fields() {
  local IFS=$'\037'
  set -f
  # shellcheck disable=SC2206
  fields=($1)
  set +f
}

# Sets `words` to those of a traced command, without bash's quotes.
split_traced() {
  local rest=$1 word='' decoded piece="^('([^']*)'|[$]'(([^'\\]|\\\\.)*)'|\\\\(.)|([^ '\\$]+))( ?)(.*)"
  words=()
  while [[ $rest =~ $piece ]]; do
    printf -v decoded %b "${BASH_REMATCH[3]}"
    word+=${BASH_REMATCH[2]}$decoded${BASH_REMATCH[5]}${BASH_REMATCH[6]} rest=${BASH_REMATCH[8]}
    [[ -z ${BASH_REMATCH[7]} ]] || words+=("$word") word=''
  done
}

# Sets `text` to the written command $1, with `$masked` in place of what only looks like a pattern or a redirection.
mask_literals() {
  local rest=$1 quoted piece="^([^'\"\\]*)(\\\\.|'[^']*'|\"([^\"\\]|\\\\.)*\")(.*)"
  local kept='^"([^ <*?[]*"$|.*[(`] *<)' expansion='(.*)\$(\{[^}]*[*?[][^}]*\}|[?*])(.*)'
  text=''
  while [[ $rest =~ $piece ]]; do
    text+=${BASH_REMATCH[1]} quoted=${BASH_REMATCH[2]} rest=${BASH_REMATCH[4]}
    if [[ $quoted =~ $kept ]]; then text+=${quoted//\"/}; else text+=\$masked; fi
  done
  text+=$rest
  while [[ $text =~ $expansion ]]; do text=${BASH_REMATCH[1]}\$masked${BASH_REMATCH[3]}; done
}
