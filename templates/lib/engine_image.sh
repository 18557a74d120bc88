# shellcheck shell=bash
# Makes an image with Docker or Podman, which keep it themselves. `prefix`/engine gets the program and the tag.
# The laptop has translated the recipe into the in_engine_* inputs.
# Inputs: image method pull_flags:list rebuild:flag
# Inputs: engine_base engine_files engine_post engine_environment engine_refusal

# Podman does not assume a registry.
full_image_name() {
  [[ $1 =~ ^([^/]*[.:][^/]*|localhost)/ ]] || printf docker.io/
  echo "$1"
}

make_engine_image() {
  local tag=localhost/jsub:${prefix##*/} base=${in_image#docker://} flags=()
  if ((${#in_pull_flags[@]} > 0)) && [[ $runtime == *podman* ]]; then
    flags=(--tls-verify=false)
  fi
  if [[ $in_method == pull && $base != "$in_image" ]]; then
    base=$(full_image_name "$base")
    if [[ $base != localhost/* ]]; then
      "$runtime" pull "${flags[@]}" "$base" || return
    fi
    "$runtime" tag "$base" "$tag" || return
  elif [[ $in_method == build ]]; then
    if [[ -n $in_engine_refusal ]]; then
      echo "$in_engine_refusal"
      return 1
    fi
    base=$in_engine_base
    printf %s "$in_engine_files" >.jsub-files || return
    printf %s "$in_engine_post" >.jsub-post || return
    printf %s "$in_engine_environment" >.jsub-environment || return
    local build_step='RUN cd /.jsub-build && cp .jsub-environment / && sh .jsub-files'
    build_step+=' && cd / && sh -e /.jsub-build/.jsub-post && rm -rf /.jsub-build'
    printf '%s\n' "FROM $(full_image_name "$base")" 'USER 0' 'COPY . /.jsub-build' "$build_step" >.jsub-recipe
    "$runtime" build "${flags[@]}" ${in_rebuild:+--pull --no-cache} --force-rm --network host \
      --file .jsub-recipe --tag "$tag" . || return
  else
    echo "${runtime##*/} takes a docker:// image or a recipe. Only Apptainer can run this one."
    return 1
  fi
  printf '%s\n' "$runtime" "$tag" >"$prefix/engine"
}
