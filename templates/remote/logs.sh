# shellcheck shell=bash
# Streams what lies past an offset in each of some files, and goes on doing so for in_seconds.
# It stops early if the caller goes, or if in_stamp is given and no longer fits the folders in in_states.
# Inputs: in_files[], in_offsets[], in_seconds, in_states[], in_stamp.

send_new_bytes() {
  local i size present=() sizes=()
  for i in "${!in_files[@]}"; do
    # Opening a file makes NFS look at its size afresh.
    [[ -f ${in_files[i]} ]] && : 2>/dev/null <"${in_files[i]}" && present[i]=${in_files[i]}
  done
  ((${#present[@]})) && mapfile -t sizes < <(stat -L --format=%s -- "${present[@]}")
  ((${#sizes[@]} == ${#present[@]})) || return 0

  set -- "${sizes[@]}"
  for i in "${!present[@]}"; do
    size=$1 && shift
    if ((size < in_offsets[i])); then
      section "stream $i truncated"
      in_offsets[i]=0
    fi
    section "stream $i"
    ((size > in_offsets[i])) || continue
    dd if="${in_files[i]}" bs=1M iflag=skip_bytes,count_bytes skip="${in_offsets[i]}" count="$((size - in_offsets[i]))" 2>/dev/null ||
      fail "cannot read ${in_files[i]}" "Try again."
    in_offsets[i]=$size
  done
}

main() {
  local tick
  send_new_bytes
  for ((tick = 0; tick < in_seconds * 5; tick++)); do
    [[ -z $in_stamp || $(stat --format=%y -- "${in_states[@]}") == "$in_stamp" ]] || break
    read -r -t 0.2
    (($? > 128)) || break
    send_new_bytes
  done
  return 0
}
