# shellcheck shell=bash
# Finds programs that a site may keep behind a module. Jobs use this too.

# load_module_with PATTERN PROGRAM...: loads the first module whose name matches and that brings one of the programs.
load_module_with() {
  local pattern=$1 name program
  shift
  type module &>/dev/null || return
  while read -r name _; do
    [[ ${name,,} =~ $pattern && $name != /* ]] || continue
    module load "${name%%[/(]*}" &>/dev/null </dev/null || continue
    for program; do type -P "$program" >/dev/null && return; done
  done < <(module -t avail 2>&1)
  return 1
}

# find_runtime PROGRAM [ENGINE...]: sets `runtime` to the program, or else to Apptainer or Singularity, or an engine.
find_runtime() {
  local names=(apptainer singularity) name
  [[ -z $1 ]] || names=("$1")
  if ! type -P "${names[0]}" >/dev/null && ! type -P "${names[-1]}" >/dev/null; then
    load_module_with '^(apptainer|singularity)' "${names[@]}"
  fi
  [[ -n $1 ]] || names+=("${@:2}")
  for name in "${names[@]}"; do
    runtime=$(type -P "$name") || continue
    # Its helper programs are in the same folder.
    [[ :$PATH: == *":${runtime%/*}:"* ]] || PATH+=:${runtime%/*}
    return
  done
  return 1
}

# Whether `runtime` keeps its images itself.
is_engine() {
  [[ ${runtime##*/} == *@(docker|podman)* ]]
}
