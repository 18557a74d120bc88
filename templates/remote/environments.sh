# shellcheck shell=bash
# Lists environments, or the packages of in_env_name.

list_packages() {
  local prefix found info installer
  find_environment "$in_env_name" || { report_missing_environment && return; }
  found=("$prefix"/conda-meta/*.json)
  found=("${found[@]##*/}")
  section conda_packages
  fields "${found[@]%.json}"
  section pip_packages
  for info in "$prefix"/lib/python*/site-packages/*.dist-info; do
    read -r installer 2>/dev/null <"$info/INSTALLER"
    info=${info##*/}
    [[ $installer == conda ]] || fields "${info%.dist-info}"
  done
}

# Each is reported as its name, key, path, time and description.
list_environments() {
  local link name names description conda env_folders folder
  section environments
  for link in "$in_root"/envs/*; do
    [[ -L $link && -e $link/.jsub-ready ]] || continue
    names=()
    for name in "$in_root"/envs/names/*; do [[ $name -ef $link ]] && names+=("${name##*/}"); done
    read -r description <"$link/.jsub-ready"
    for name in "${names[@]:-}"; do
      fields "$name" "${link##*/}" "${link%/*}/$(readlink -- "$link")" "$(stat --format=%Y -- "$link")" "$description"
    done
  done
  find_env_folders
  [[ -n $conda && -d ${conda%/*/*}/conda-meta ]] && fields base '' "${conda%/*/*}" 0 ''
  for folder in "${env_folders[@]}"; do
    for link in "$folder"/*/conda-meta; do link=${link%/*} && fields "${link##*/}" '' "$link" 0 ''; done
  done
}

main() {
  if [[ -n $in_env_name ]]; then list_packages; else list_environments; fi
  return 0
}
