# shellcheck shell=bash
# Lists what a job has made or changed. Inputs: in_token, in_cells[] (none if the job has one work folder).

main() {
  local LC_ALL=C run=$in_root/runs/$in_token cell made unchanged made_bytes=0 unchanged_bytes=0
  section results
  for cell in "${in_cells[@]:-}"; do
    made=() unchanged=()
    # A folder that is still being unpacked has nothing yet.
    [[ -f $run/unpacked${cell:+.$cell} ]] || continue
    classify_files "$run/work${cell:+/$cell}" "$run/unpacked${cell:+.$cell}"
    fields "${made[@]/#./${cell:-.}}"
  done
  section size
  printf %s "$made_bytes"
}
