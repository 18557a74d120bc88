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
  ((${#in_pull_flags[@]} == 0)) || [[ $runtime != *podman* ]] || flags=(--tls-verify=false)
  if [[ $in_method == pull && $base != "$in_image" ]]; then
    base=$(full_image_name "$base")
    { [[ $base == localhost/* ]] || "$runtime" pull "${flags[@]}" "$base"; } && "$runtime" tag "$base" "$tag"
  elif [[ $in_method == build ]]; then
    [[ -z $in_engine_refusal ]] || { echo "$in_engine_refusal" && return 1; }
    base=$in_engine_base
    printf %s "$in_engine_files" >.jsub-files && printf %s "$in_engine_post" >.jsub-post &&
      printf %s "$in_engine_environment" >.jsub-environment || return
    printf '%s\n' "FROM $(full_image_name "$base")" 'USER 0' 'COPY . /.jsub-build' \
      'RUN cd /.jsub-build && cp .jsub-environment / && sh .jsub-files && cd / && sh -e /.jsub-build/.jsub-post && rm -rf /.jsub-build' >.jsub-recipe
    "$runtime" build "${flags[@]}" ${in_rebuild:+--pull --no-cache} --force-rm --network host --file .jsub-recipe --tag "$tag" .
  else
    echo "${runtime##*/} takes a docker:// image or a recipe. Only Apptainer can run this one."
    return 1
  fi && printf '%s\n' "$runtime" "$tag" >"$prefix/engine"
}
