# shellcheck shell=bash
# Lists a folder, or one file: for each entry its mode, size, time, name and link target. Input: in_path.

main() {
  local entries=("$in_path") batch entry
  [[ -e $in_path || -L $in_path ]] || open_store
  [[ -e $in_path || -L $in_path ]] || no_such_path "$in_path"
  if [[ -d $in_path ]]; then
    [[ -r $in_path ]] && cd -- "$in_path" || fail "cannot read $in_path: permission denied" "\`jsub ls -l ${in_path%/*}\` shows its mode."
    shopt -s dotglob
    entries=(./*)
    section folder
    for entry in ./*/; do [[ ! -L ${entry%/} ]] || fields "${entry%/}"; done
  fi
  section entries
  for ((batch = 0; batch < ${#entries[@]}; batch += 500)); do
    stat --printf='%A %s %Y %n\0' -- "${entries[@]:batch:500}" 2>/dev/null
  done
  section links
  for entry in "${entries[@]}"; do
    [[ -L $entry ]] && fields "$entry" "$(readlink -- "$entry")"
  done
  return 0
}
