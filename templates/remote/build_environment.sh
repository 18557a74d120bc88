# shellcheck shell=bash
# Builds a conda environment, and marks it ready last. Inputs: in_env_hash, in_channels[], in_packages[], in_pip[].

create_environment() {
  local channel options=(--yes --prefix "$prefix" --override-channels)
  for channel in "${in_channels[@]}"; do options+=(--channel "$channel"); done
  export CONDA_PKGS_DIRS=${CONDA_PKGS_DIRS:-$in_root/envs/.packages}
  "$conda" create "${options[@]}" "${in_packages[@]}" || return
  ((${#in_pip[@]})) || return 0

  printf '%s\n' "${in_pip[@]}" >"$prefix/.jsub-requirements.txt" || return
  # pip must not count what it finds in the user's own folders as installed.
  PATH=$prefix/bin:$PATH CONDA_PREFIX=$prefix PYTHONNOUSERSITE=1 PYTHONPATH='' PIP_USER=0 \
    "$prefix/bin/python" -m pip install --no-input --disable-pip-version-check -r "$prefix/.jsub-requirements.txt"
}

main() {
  local conda
  prefix=$in_root/envs/$in_env_hash
  open_store
  find_conda || fail "the job needs conda, but the cluster has no micromamba, mamba or conda${in_conda:+ at $in_conda}" \
    "Point to one with \`jsub config set conda PATH\`."
  take_lock
  trap 'exit 1' HUP PIPE TERM
  trap '[[ -e $prefix/.jsub-ready ]] || rm -rf -- "$prefix"; release_lock' EXIT
  [[ -e $prefix/.jsub-ready ]] && return 0

  section stream
  rm -rf -- "$prefix"
  (create_environment) </dev/null 2>&1 || fail "the environment could not be built, so no job was queued" \
    "The reason is just above. Change \`dependencies\` or \`channels\`, and submit again."
  : >"$prefix/.jsub-ready" || cannot_write "$prefix"
}
