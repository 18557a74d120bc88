# shellcheck shell=bash
# Streams packs. Input: in_packs[].

main() {
  local pack
  for pack in "${in_packs[@]}"; do
    section "stream $pack"
    cat -- "$in_root/packs/$pack.tar.gz" || fail "that job's code is no longer on the cluster" "Compare other jobs."
  done
}
