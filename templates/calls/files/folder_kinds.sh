# shellcheck shell=bash
# Tells which of some paths in a folder are folders, and which are links to folders.
# Inputs: path names:list
# Sections: folders:list links:list

main() {
  local name folders=() links=()
  for name in "${in_names[@]}"; do
    [[ -d $in_path/$name ]] || continue
    if [[ -L $in_path/$name ]]; then links+=("$name"); else folders+=("$name"); fi
  done
  section folders
  fields "${folders[@]}"
  section links
  fields "${links[@]}"
}
