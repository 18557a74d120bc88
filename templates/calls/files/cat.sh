# shellcheck shell=bash
# Streams a file.
# Requires: lib/paths
# Inputs: path

main() {
  [[ -e $in_path ]] || no_such_path "$in_path"
  [[ ! -d $in_path ]] || fail "$in_path is a folder" "\`jsub ls\` lists a folder."
  section stream
  cat -- "$in_path"
}
