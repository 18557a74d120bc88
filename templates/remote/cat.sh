# shellcheck shell=bash
# Streams a file. Input: in_path.

main() {
  [[ -e $in_path ]] || no_such_path "$in_path"
  [[ ! -d $in_path ]] || fail "$in_path is a folder" "\`jsub ls\` lists a folder."
  section stream
  cat -- "$in_path"
}
