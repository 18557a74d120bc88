# shellcheck shell=bash
# Runs each task in the image that submit named in the run.
# Requires: lib/runtime backend/job_container

# jsub_bind PATH [ro]: mounts a folder at the same path in the container, unless it is mounted already.
jsub_bind() {
  [[ $1 != *[,:]* ]] || jsub_die "a container cannot be given $1, since its name has a comma or a colon"
  local flag=--bind
  [[ -z $JSUB_ENGINE ]] || flag=--volume
  [[ " ${jsub_container[*]} " == *" $1:$1${2:+:$2} "* ]] || jsub_container+=("$flag" "$1:$1${2:+:$2}")
}

# jsub_use_apptainer RUNTIME OPTION...
jsub_use_apptainer() {
  local path
  jsub_find_module
  if ! find_runtime "$1"; then
    jsub_die "this node has no container runtime; name one with \`jsub config set container_runtime PATH\`"
  fi
  shift
  [[ $JSUB_IMAGE != */envs/*.build-* ]] || JSUB_IMAGE+=/image.sif
  jsub_await 60 "$JSUB_IMAGE" || jsub_die "this node does not see the image $JSUB_IMAGE"

  jsub_container=("$runtime" --silent exec)
  [[ $("$runtime" exec --help 2>&1) != *--no-eval* ]] || jsub_container+=(--no-eval)
  jsub_bind "$JSUB_RUN"
  [[ -z $jsub_continued_run ]] || jsub_bind "$JSUB_WORKDIR"
  jsub_bind "$JSUB_USERDIR"
  for path in "${jsub_datasets[@]}"; do jsub_bind "$path" ro; done
  jsub_container+=("$@")
}

# jsub_use_container RUNTIME OPTION...
jsub_use_container() {
  local runtime
  export PYTHONNOUSERSITE=${PYTHONNOUSERSITE-1} JSUB_IMAGE JSUB_CONTAINER
  JSUB_IMAGE=$(<"$JSUB_RUN/env")
  jsub_check_build "$JSUB_IMAGE"
  if [[ $JSUB_IMAGE == */envs/*.build-* && -f $JSUB_IMAGE/engine ]]; then
    jsub_use_engine "$JSUB_IMAGE" "${@:2}"
  else
    jsub_use_apptainer "$@"
  fi
  printf -v JSUB_CONTAINER '%q ' "${jsub_container[@]}"
}

# Each argument is a variable that keeps its value in the container, or an assignment to make again in there.
jsub_keep_in_container() {
  export JSUB_KEPT
  printf -v JSUB_KEPT '%q ' "$@"
}

# jsub_print_export NAME VALUE
jsub_print_export() {
  local quote="'\\''" text
  text=${2//\'/"$quote"}
  printf "export %s='%s'\n" "$1" "$text"
}

# Prints the names of the variables that set one inside the image. The runtime would run any `$(...)` in their values.
jsub_prefixed_names() {
  local jsub_name
  for jsub_name in "${!SINGULARITYENV_@}" "${!APPTAINERENV_@}"; do [[ $jsub_name == *_PATH ]] || echo "$jsub_name"; done
}

# Prints shell code that restores the job's variables over those of the image.
jsub_exports() {
  local jsub_name jsub_kept
  eval "jsub_kept=($JSUB_KEPT)"
  for jsub_name in $(jsub_prefixed_names); do jsub_print_export "${jsub_name#*ENV_}" "${!jsub_name}"; done
  for jsub_name in "${!JSUB_@}" "${!TACC_@}" "${!SLURM_@}" MASTER_{ADDR,PORT} {,LOCAL_}RANK WORLD_SIZE \
    CUDA_VISIBLE_DEVICES PYTHON{NOUSERSITE,UNBUFFERED} GIT_CEILING_DIRECTORIES HF_HUB_{CACHE,OFFLINE} \
    "${jsub_kept[@]}"; do
    if [[ $jsub_name == *=* ]]; then
      printf 'export %s\n' "$jsub_name"
    elif [[ -n ${!jsub_name+set} ]]; then
      jsub_print_export "$jsub_name" "${!jsub_name}"
    fi
  done
}

# This is the first thing to run inside the image, so any sh must be able to run it. Its variables come on
# descriptor 7, which keeps secrets off the command line and keeps the runtime from evaluating their values.
jsub_enter_image() {
  while IFS= read -r jsub_line <&7; do jsub_text="$jsub_text$jsub_line
"; done
  exec 7<&-
  # shellcheck source=/dev/null
  [ ! -s /.jsub-environment ] || . /.jsub-environment
  eval "$jsub_text"
  unset jsub_text
  if command -v bash >/dev/null 2>&1; then
    # shellcheck disable=SC2016
    exec bash -c 'source "$JSUB_RUN/helpers.sh" &&
      jsub_take_list JSUB_COMMAND && eval "$jsub_taking" && jsub_run_items "$@"' entrypoint
  fi
  trap 'exit 143' TERM
  trap : USR1 USR2
  [ -z "$JSUB_SIGNAL" ] || trap - "$JSUB_SIGNAL"
  [ -z "$JSUB_RELAYED" ] || trap - "$JSUB_RELAYED"
  if (set -o pipefail) 2>/dev/null; then
    set -o pipefail
  elif [ -n "$JSUB_HAS_PIPELINE" ]; then
    echo "jsub: this image has no bash, and its sh cannot tell whether a pipeline failed;" \
      "write to a file in place of the |" >&2
    exit 1
  fi
  jsub_take_list JSUB_ARGUMENT && eval "$jsub_taking"
  jsub_count=0 jsub_next=0
  while [ "$jsub_next" -lt "$JSUB_COMMAND" ]; do
    jsub_start_item
    eval "$jsub_restore"
    eval "jsub_item=\$JSUB_COMMAND_$jsub_next"
    jsub_next=$((jsub_next + 1))
    eval "$jsub_item"
    jsub_status=$?
    [ "$jsub_status" = 0 ] || exit "$jsub_status"
  done
}

jsub_run_in_container() (
  local jsub_script
  jsub_script="$(declare -f jsub_{take_list,find_background_items,keep_new_values,start_item,enter_image})"
  jsub_script+='; jsub_enter_image'
  eval "jsub_container=($JSUB_CONTAINER)"
  jsub_export_list JSUB_COMMAND "$@"
  [[ -z $JSUB_ENGINE ]] || jsub_exec_engine "$jsub_script"
  exec 7< <(jsub_exports)
  # shellcheck disable=SC2046
  unset $(jsub_prefixed_names) "${!JSUB_COMMAND@}" "${!JSUB_ARGUMENT@}"
  exec "${jsub_container[@]}" --pwd "$PWD" "$JSUB_IMAGE" /bin/sh -c "$jsub_script" entrypoint
)
