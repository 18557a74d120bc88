# shellcheck shell=bash
# Shared by the scripts that take a path from the user.
# Sections: missing:list?

# Ends the script with the names in the nearest folder that does exist.
no_such_path() {
  local missing=$1 names
  check_readable "$1"
  while [[ -n ${missing%/*} && ! -e ${missing%/*} ]]; do missing=${missing%/*}; done
  names=("${missing%/*}"/*)
  names=("${names[@]:0:5000}")
  section missing
  fields "$missing" "${names[@]##*/}"
  exit 0
}
