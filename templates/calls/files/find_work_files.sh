# shellcheck shell=bash
# Describes those of the paths that are in a run's work folder, each as `MODE SIZE TIME ./PATH`.
# Requires: lib/fresh
# Inputs: token paths:list
# Sections: found:list

main() {
  local run=$in_root/runs/$in_token
  section found
  refresh_folder "$run" && cd -- "$run/work" 2>/dev/null || return 0
  run_in_batches stat --printf='%A %s %Y %n\0' -- "${in_paths[@]}" 2>/dev/null
  return 0
}
