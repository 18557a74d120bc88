# shellcheck shell=bash
# Reports what a job's samplers have recorded.
# Arguments: cell
# Sections: usage:map

# Of a whole array, only each file's heading and last sample are sent.
report_usage() {
  local file lines line
  for file in "$in_root/runs/$1/usage/${in_cell:+$in_cell.}"*; do
    section "usage ${file##*/}"
    mapfile -t lines <"$file" || continue
    if [[ -n $in_cell || $file == */usage/job.* ]]; then
      printf '%s\n' "${lines[@]}"
      continue
    fi
    for line in "${lines[@]}"; do [[ $line == [0-9]* ]] || printf '%s\n' "$line"; done
    printf '%s\n' "$line"
  done
}
