# shellcheck shell=bash
# Runs each task in a container of Docker or Podman, on a host with no scheduler.
# Requires: lib/disks

# Podman may start a helper that serves all its containers. That must get neither this job's tag nor its GPUs.
jsub_ask_engine() (
  local fd
  for fd in /proc/self/fd/*; do
    fd=${fd##*/}
    ((fd > 2 && fd < 255)) && exec {fd}>&-
  done
  ulimit -S -x unlimited
  exec "$runtime" "$@"
)

# Prints the first folder above path $1 that is on a shared disk and closed to other users.
jsub_closed_parent() {
  local folder='' rest=${1#/} disk_type
  while [[ $rest == */?* ]]; do
    folder+=/${rest%%/*} rest=${rest#*/}
    if [[ $(stat --dereference --format=%a -- "$folder") == *[0246] ]] && ! is_local_disk "$folder"; then
      echo "$folder"
      return
    fi
  done
  return 1
}

# Whether the engine's daemon cannot mount path $1. Under NFS's root_squash, it counts as any other user.
jsub_is_closed_to_engine() {
  [[ -n $jsub_has_root_daemon ]] && jsub_closed_parent "$1" >/dev/null &&
    ! jsub_ask_engine run --rm --network none --volume "$1:/.jsub:ro" --entrypoint /bin/sh "$JSUB_IMAGE" -c : \
      </dev/null &>/dev/null
}

# jsub_bind_for_engine PATH [ro]: the daemon can mount a closed folder as a whole, and the job, as the user, enters it.
jsub_bind_for_engine() {
  local path folder
  if ! jsub_is_closed_to_engine "$1"; then
    jsub_bind "$@"
    return
  fi
  for path in "$1" "$(realpath -- "$1")"; do
    folder=$(jsub_closed_parent "$path") || folder=$path
    [[ " ${jsub_container[*]} " == *" $folder:$folder "* ]] || jsub_bind "$folder" "$2"
  done
}

# jsub_use_engine BUILD OPTION...: the options are Apptainer's. Those that only it needs are dropped.
jsub_use_engine() {
  local user=$UID:${GROUPS[0]} task=${SLURM_ARRAY_TASK_ID:-0} path jsub_has_root_daemon=''
  { read -r runtime && read -r JSUB_IMAGE; } <"$1/engine"
  shift
  if [[ -n $JSUB_SIGNAL ]]; then
    jsub_die "\`resume\` cannot signal a program under ${runtime##*/}; use Apptainer, or leave it out"
  fi
  jsub_ask_engine image inspect "$JSUB_IMAGE" >/dev/null ||
    jsub_die "${runtime##*/} does not have this job's image; \`jsub submit --rebuild\` makes it again"
  echo "$runtime" >"$JSUB_RUN/queue/engine"

  jsub_container=("$runtime" run --rm --interactive --label "jsub.${JSUB_RUN##*/}=$task" --network host
    --env JSUB_TAG --env SLURMD_NODENAME --security-opt label=disable --entrypoint /bin/sh)
  JSUB_ENGINE=docker
  [[ $("$runtime" --version) != *[Pp]odman* ]] || JSUB_ENGINE=podman
  # In a rootless engine, the container's root is the user.
  if [[ $JSUB_ENGINE == podman ]]; then
    user=0:0
  else
    [[ $("$runtime" info --format '{{.SecurityOptions}}') != *rootless* ]] || user=0:0
    [[ $user == 0:0 ]] || jsub_has_root_daemon=yes
    jsub_container+=(--init --env TINI_KILL_PROCESS_GROUP=1)
  fi
  jsub_container+=(--user "$user")
  for path in /dev/shm "$HOME" "$JSUB_RUN" "$JSUB_USERDIR"; do [[ $path == / ]] || jsub_bind_for_engine "$path"; done
  for path in "${jsub_datasets[@]}"; do jsub_bind_for_engine "$path" ro; done
  [[ -z $jsub_continued_run ]] || jsub_bind_for_engine "$JSUB_WORKDIR"
  while (($#)); do
    case $1 in
      --bind | -B)
        if shift; then
          if [[ $1 == *:* ]]; then jsub_container+=(--volume "$1"); else jsub_bind_for_engine "$1"; fi
        fi
        ;;
      --nv | --contain | --containall | --cleanenv | --no-home | --no-https | --nohttps | --writable-tmpfs | -[cCe]) ;;
      *) jsub_container+=("$1") ;;
    esac
    shift
  done
  export JSUB_ENGINE
}

# An engine passes on no variable by itself. As under Apptainer, the image's variables override the host's, and the
# job's override both.
jsub_engine_exports() {
  local jsub_name
  for jsub_name in $(compgen -e); do
    case $jsub_name in
      PATH | LD_* | SHELL* | BASH* | ENV | PWD | OLDPWD | SHLVL | _) continue ;;
      TMPDIR | XDG_RUNTIME_DIR | LC_* | LANG | *[!A-Za-z0-9_]*) continue ;;
      HOME | TERM) ;;
      *) printf %s "[ -n \"\${$jsub_name+set}\" ] || " ;;
    esac
    jsub_print_export "$jsub_name" "${!jsub_name}"
  done
  jsub_exports
}

# jsub_exec_engine SCRIPT: the variables go through a private file, since Docker passes on no descriptor.
jsub_exec_engine() {
  local file=$JSUB_RUN/queue/exports/$BASHPID gpus gpu script=$1
  IFS=, read -ra gpus <<<"$CUDA_VISIBLE_DEVICES"
  if [[ $JSUB_ENGINE == podman ]]; then
    for gpu in "${gpus[@]}"; do jsub_container+=(--device "nvidia.com/gpu=$gpu"); done
  elif ((${#gpus[@]})); then
    jsub_container+=(--gpus "\"device=$CUDA_VISIBLE_DEVICES\"")
  fi
  [[ ! -t 0 || ! -t 1 ]] || jsub_container+=(--tty)
  # Podman passes Ctrl-C only to the container's first process, and dies of it if the program has ended by then.
  [[ $JSUB_ENGINE != podman || -t 0 || ${jsub_container[*]} != *session_name=* ]] ||
    jsub_container=(setsid "${jsub_container[@]}")
  (
    umask 077 && mkdir -p -- "${file%/*}" || exit
    # The container sees only its own GPUs, and counts them from 0.
    CUDA_VISIBLE_DEVICES=$(IFS=, && set -- "${!gpus[@]}" && echo "$*") jsub_engine_exports >"$file"
  ) || exit
  # With --workdir, the daemon would have to enter the folder.
  # shellcheck disable=SC2016
  local jsub_start='exec 7<"$1"; rm -f "$1" 2>/dev/null; cd "$2" || exit; shift 2'
  exec "${jsub_container[@]}" "$JSUB_IMAGE" -c "$jsub_start; $script" entrypoint "$file" "$PWD"
}
