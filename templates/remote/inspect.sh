# shellcheck shell=bash
# Prepares one end of a transfer. Inputs: in_path, in_must_exist, in_measure, in_name, in_into_folder.

main() {
  local path=$in_path
  type rsync &>/dev/null || fail "rsync is not on PATH on the cluster" \
    "Ask the site to install it, or load it with \`jsub config set setup LINE\`."
  if [[ -n $in_must_exist ]]; then
    [[ -e $path ]] || no_such_path "$path"
    section size
    [[ -d $path && -z $in_measure ]] || du --summarize --bytes --dereference-args -- "$path" 2>/dev/null | cut -f 1
  else
    open_store
    [[ -n $in_into_folder || -d $path ]] && path+=/$in_name
    mkdir -p -- "${path%/*}/" || fail "cannot create ${path%/*}" "Give a folder that you can write in."
  fi
  section path
  printf %s "$path"
  [[ -d $path ]] && section folder
  [[ -L $path ]] && section link
  return 0
}
