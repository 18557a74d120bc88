# shellcheck shell=bash
# Makes an image with Docker or Podman, which keep it themselves. `prefix`/engine gets the program and the tag.

# Podman does not assume a registry.
full_image_name() {
  [[ $1 =~ ^([^/]*[.:][^/]*|localhost)/ ]] || printf docker.io/
  echo "$1"
}

# Prints a line of a recipe's %files as shell. Its source may be a pattern.
print_copy() {
  local source target pattern='^[[:space:]]*("([^"]*)"|([^[:space:]]+))[[:space:]]*"?([^"]*[^"[:space:]])?'
  [[ $1 =~ $pattern && ${BASH_REMATCH[1]} != '#'* ]] || return 0
  source=${BASH_REMATCH[2]}${BASH_REMATCH[3]} target=${BASH_REMATCH[4]}
  [[ $source != /* ]] || { echo "Only Apptainer can copy $source, which is not in the project." >&2 && return 1; }
  target=/${target:-$source}
  [[ $target != *[*?]* ]] || target=${target%/*}/
  printf "mkdir -p '%s' && pattern='%s' && (IFS='' && cp -RL \$pattern '%s')\n" "$(quoted "${target%/*}/")" "./$(quoted "$source")" "$(quoted "$target")"
}

quoted() {
  local quote="'\\''" text
  text=${1//\'/"$quote"}
  printf %s "$text"
}

# Turns an Apptainer recipe into files for a build, and sets `base`.
translate_recipe() {
  local line key value part='' stages=0
  printf "set -e\ncd '/.jsub-build/%s'\n" "$(quoted "$in_context")" >.jsub-files
  : >.jsub-post
  : >.jsub-environment
  while IFS= read -r line || [[ -n $line ]]; do
    line=${line%$'\r'}
    read -r key value <<<"${line/:/: }"
    if [[ ${key,,} == bootstrap: ]]; then
      [[ $value == docker ]] && ((++stages == 1)) || { echo "Only Apptainer can build from $value, or in stages." && return 1; }
    elif [[ $key == %* ]]; then
      part=${key,,}
      [[ $part == %@(files|post|environment|labels|help|runscript|startscript|test) ]] || { echo "Only Apptainer can build $part." && return 1; }
    else
      case $part in
        '') [[ ${key,,} != from: ]] || { read -r base _ <<<"${line#*:}"; } ;;
        %files) print_copy "$line" >>.jsub-files || return ;;
        %post | %environment) printf '%s\n' "$line" >>".jsub-${part#%}" ;;
      esac
    fi
  done <"./$in_image"
}

make_engine_image() {
  local tag=localhost/jsub:${prefix##*/} base=${in_image#docker://} flags=()
  ((${#in_pull_flags[@]} == 0)) || [[ $runtime != *podman* ]] || flags=(--tls-verify=false)
  if [[ $in_method == pull && $base != "$in_image" ]]; then
    base=$(full_image_name "$base")
    { [[ $base == localhost/* ]] || "$runtime" pull "${flags[@]}" "$base"; } && "$runtime" tag "$base" "$tag"
  elif [[ $in_method == build ]]; then
    translate_recipe || return
    printf '%s\n' "FROM $(full_image_name "$base")" 'USER 0' 'COPY . /.jsub-build' \
      'RUN cd /.jsub-build && cp .jsub-environment / && sh .jsub-files && cd / && sh -e /.jsub-build/.jsub-post && rm -rf /.jsub-build' >.jsub-recipe
    "$runtime" build "${flags[@]}" ${in_rebuild:+--pull --no-cache} --force-rm --network host --file .jsub-recipe --tag "$tag" .
  else
    echo "${runtime##*/} takes a docker:// image or a recipe. Only Apptainer can run this one."
    return 1
  fi && printf '%s\n' "$runtime" "$tag" >"$prefix/engine"
}
