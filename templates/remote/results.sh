# shellcheck shell=bash
# Lists what a job has made or changed. Inputs: in_token, in_cells[] (none if the job has one work folder).

main() {
  local LC_ALL=C run=$in_root/runs/$in_token cell bytes=0
  section results
  for cell in "${in_cells[@]:-}"; do
    # A folder that is still being unpacked has nothing yet.
    [[ -f $run/unpacked${cell:+.$cell} ]] || continue
    classify_files "$run/work${cell:+/$cell}" "$run/unpacked${cell:+.$cell}"
    fields "${made[@]/#./${cell:-.}}"
    bytes=$((bytes + made_bytes))
  done
  section size
  printf %s "$bytes"
}
