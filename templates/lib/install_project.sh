# shellcheck shell=bash
# Installs the project in the current folder. Jobs and laptops both use this.

# install_project PREFIX PIP_OPTION REQUIREMENT...: first with the build tools at hand, since a node may reach no index.
install_project() {
  local pip=("$1/bin/python" -m pip install "$2" --quiet --no-input --disable-pip-version-check --no-warn-script-location
    -r "$1/.jsub-pip-options.txt") said
  shift 2
  said=$("${pip[@]}" --no-build-isolation -r <(printf '%s\n' "$@") 2>&1) && return
  "${pip[@]}" -r <(printf '%s\n' "$@") && return
  printf '%s\n' "$said"
  return 1
}
