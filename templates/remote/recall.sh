# shellcheck shell=bash
# Reports what a run was made of. Input: in_token.

main() {
  local file
  for file in source snapshot folders env datasets after; do
    section "$file"
    [[ ! -f $in_root/runs/$in_token/$file ]] || cat -- "$in_root/runs/$in_token/$file" || return
  done
}
