# shellcheck shell=bash
# Builds an environment on the laptop, where the caller has taken a lock. It must run on macOS, with bash 3.2.
# Requires: lib/create_environment lib/install_project
# Inputs: key project project_lines:list rebuild:flag
# Sections: failed:flag

create_with_project() {
  create_environment || return
  ((${#in_project_lines[@]} == 0)) || install_project "$prefix" --no-user "${in_project_lines[@]}"
}

main() {
  local link=$in_root/envs/$in_key older
  prefix=$link.build-${in_marker:0:6}
  [[ -e $link && -z $in_rebuild ]] && return 0
  mkdir -p -- "${prefix%/*}" && cd -- "$in_project" || return
  section 'stream start'
  if (create_with_project) </dev/null 2>&1; then
    ln -sfn -- "${prefix##*/}" "$link"
  else
    section failed
  fi
  for older in "$link".build-*; do [[ $older -ef $link ]] || rm -rf -- "$older"; done
}
