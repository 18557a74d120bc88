# shellcheck shell=bash
# Builds an environment or image in a new folder, and links envs/KEY to it last.
# The payload, if in_has_archive, has the project's files that the build reads.
# With in_compute_options, the build runs on a compute node.
# Requires: lib/store lib/build_lock backend/launch_on_node
# Inputs: key description rebuild:flag has_archive:flag stays_writable:flag compute_options:list secrets:list
# Sections: failed:flag

# create_on_compute_node FUNCTION
create_on_compute_node() {
  local secret
  # srun passes these on without a file.
  for secret in "${in_secrets[@]}"; do export "${secret?}"; done
  in_secrets=()
  {
    declare -p "${!in_@}" prefix work &&
      declare -f &&
      echo "$1"
  } >"$work/create.sh" || return
  scheduler_run "${in_compute_options[@]}" bash "$work/create.sh"
}

# Removes what killed builds have left behind.
remove_unfinished_builds() {
  local folder
  for folder in "$in_root"/envs/*.build-*; do [[ -e $folder/.jsub-ready ]] || remove_tree "$folder"; done
  for folder in "$in_root"/envs/.work/*; do
    [[ $folder == "$work" || ! -e $folder/started ]] || remove_tree "$folder"
  done
}

finish() {
  [[ -e $prefix/.jsub-ready ]] || remove_tree "$prefix"
  cd / && remove_tree "$work"
  release_lock
}

# run_build FUNCTION
run_build() {
  local link=$in_root/envs/$in_key before status
  prefix=$link.build-${in_marker:0:6} work=$in_root/envs/.work/$in_marker
  open_store
  trap 'exit 1' HUP PIPE TERM
  trap finish EXIT
  mkdir -p -- "$work/files" && cd -- "$work/files" || cannot_write "$in_root/envs"
  if [[ -n $in_has_archive ]]; then
    TAR_OPTIONS='' tar --extract --gzip --same-permissions --no-same-owner --warning=no-timestamp --file=- ||
      cannot_write "$work"
  fi

  before=$(readlink -- "$link")
  take_lock
  # Another submit may have built it meanwhile.
  [[ -e $link/.jsub-ready && (-z $in_rebuild || $(readlink -- "$link") != "$before") ]] && return 0
  remove_unfinished_builds
  : >"$work/started"

  section 'stream start'
  if ((${#in_compute_options[@]})); then
    (create_on_compute_node "$1")
  else
    ("$1")
  fi </dev/null 2>&1
  status=$?
  if ((status != 0)); then
    section failed
    return 0
  fi
  printf '%s\n' "$in_description" >"$prefix/.jsub-ready" || cannot_write "$prefix"
  # A `pip install` in one job must not reach the others.
  [[ -n $in_stays_writable ]] || chmod -R a-w -- "$prefix"
  replace_link "${prefix##*/}" "$link"
}
