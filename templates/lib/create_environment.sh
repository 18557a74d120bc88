# shellcheck shell=bash
# Makes a conda environment at `prefix`. The current folder has the files that pip needs. This runs on laptops too.
# Requires: lib/conda
# Inputs: conda conda_hint channels:list packages:list pip:list pip_options:list secrets:list cuda

create_environment() {
  local conda channel secret options=(--yes --prefix "$prefix" --override-channels)
  local requirements=$prefix/.jsub-requirements.txt
  if ! find_conda; then
    fail "the environment needs micromamba, mamba or conda, and none was found${in_conda:+ at $in_conda}" \
      "$in_conda_hint"
  fi
  for channel in "${in_channels[@]}"; do options+=(--channel "$channel"); done
  [[ -z $in_cuda ]] || export CONDA_OVERRIDE_CUDA=$in_cuda
  # Where CI is set, conda would accept a channel's terms of service by itself.
  unset CI
  # The login's settings must not send packages elsewhere.
  unset PYTHONHOME PIP_{TARGET,PREFIX,ROOT}
  CONDA_PKGS_DIRS=${CONDA_PKGS_DIRS:-$in_root/envs/.packages} \
    "$conda" create "${options[@]}" "${in_packages[@]}" || return
  printf '%s\n' "${in_pip_options[@]}" >"$prefix/.jsub-pip-options.txt" || return
  ((${#in_pip[@]} > ${#in_pip_options[@]})) || return 0

  # pip looks for constraints beside this file.
  printf '%s\n' "${in_pip[@]/#-c .\//-c "$PWD"/}" >"$requirements" || return
  for secret in "${in_secrets[@]}"; do export "${secret?}"; done
  # pip must not count what it finds in the user's own folders as installed.
  PATH=$prefix/bin:$PATH CONDA_PREFIX=$prefix PYTHONNOUSERSITE=1 PYTHONPATH='' PIP_USER=0 PIP_REQUIRE_VIRTUALENV=0 \
    "$prefix/bin/python" -m pip install --no-input --disable-pip-version-check --src "$prefix/src" -r "$requirements"
}
