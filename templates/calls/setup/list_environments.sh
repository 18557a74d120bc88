# shellcheck shell=bash
# Lists environments.
# Requires: lib/conda
# Sections: environments:list

# Each is reported as its name, key, path, time and description.
main() {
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
  return 0
}
