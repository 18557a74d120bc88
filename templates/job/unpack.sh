# shellcheck shell=bash
# Makes a job's private work folder from its snapshot.

# Removes the files named in jsub_dropped, and the folders that they leave empty.
jsub_drop() {
  ((${#jsub_dropped[@]})) || return 0
  rm -f -- "${jsub_dropped[@]}" || return
  rmdir --parents --ignore-fail-on-non-empty -- "${jsub_dropped[@]%/*}" 2>/dev/null
  jsub_dropped=()
}

# The snapshot is a list of packs, each followed by those of its files that have since changed or gone.
jsub_unpack() {
  local entry pack
  jsub_dropped=()
  while IFS= read -r -d '' entry; do
    if [[ $entry == ./* ]]; then
      jsub_dropped+=("$entry")
      ((${#jsub_dropped[@]} < 200)) || jsub_drop || return
      continue
    fi
    jsub_drop || return
    pack=${JSUB_RUN%/runs/*}/packs/$entry.tar.gz
    jsub_await 60 "$pack"
    TAR_OPTIONS='' tar --extract --gzip --same-permissions --no-same-owner --warning=no-timestamp --file=- <"$pack" || return
  done <"$JSUB_RUN/snapshot" || return
  jsub_drop
}

# jsub_enter_workdir USER_FOLDER
jsub_enter_workdir() {
  export JSUB_WORKDIR=$JSUB_RUN/work${SLURM_ARRAY_TASK_ID:+/$SLURM_ARRAY_TASK_ID} JSUB_USERDIR=$1 JSUB_LOGDIR=$1/slurm_log
  export TACC_WORKDIR=$JSUB_WORKDIR TACC_USERDIR=$JSUB_USERDIR TACC_SLURM_USERLOG=$JSUB_LOGDIR
  # Scripts written for sbatch expect their files there.
  export SLURM_SUBMIT_DIR=$JSUB_WORKDIR
  mkdir -p -- "$JSUB_WORKDIR" && cd -- "$JSUB_WORKDIR" || exit

  local unpacked=$JSUB_RUN/unpacked${SLURM_ARRAY_TASK_ID:+.$SLURM_ARRAY_TASK_ID}
  [[ -e $unpacked ]] && return
  jsub_unpack || jsub_die "cannot unpack the project in $JSUB_WORKDIR"
  : >"$unpacked"
}

# Points the fixed name that the job file gave a log at this job's own file, which is that name and `.ID`.
jsub_link_logs() {
  local stream log backup
  for stream; do
    stream=jsub_$stream
    log=${!stream} backup=none
    [[ -f $log ]] || continue
    [[ -L ${log%.*} ]] || backup=numbered
    ln -sfT --backup="$backup" -- "${log##*/}" "${log%.*}" 2>/dev/null || :
  done
}
