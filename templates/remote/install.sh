# shellcheck shell=bash
# Builds an environment on the laptop, where the caller holds a lock. It keeps to bash 3.2 and to what macOS has.
# Inputs: in_key, in_project, in_project_lines[], in_rebuild.

create_with_project() {
  create || return
  ((${#in_project_lines[@]} == 0)) || install_project "$prefix" --no-user "${in_project_lines[@]}"
}

main() {
  prefix=$in_root/envs/$in_key
  [[ -e $prefix/.jsub-ready && -z $in_rebuild ]] && return 0
  rm -rf -- "$prefix"
  mkdir -p -- "${prefix%/*}" && cd -- "$in_project" || return
  section stream_start
  if (create_with_project) </dev/null 2>&1; then : >"$prefix/.jsub-ready"; else section failed; fi
}
