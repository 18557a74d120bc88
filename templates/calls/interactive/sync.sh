# shellcheck shell=bash
# Brings a laptop's edits into the work folder of a running job, and makes them that run's snapshot.
# If one of them would overwrite what was changed there, it changes nothing.
# in_base is the SHA-256 of the snapshot that they start from. in_written has triples of a path, its hash in that
# snapshot and its new hash, and in_removed has pairs. The archive in_archive_name has exactly the written files.
# in_results are those of them that the job has made, and their first hash is that of the laptop's earlier copy.
# in_rewritten has pairs for the files that the laptop has written with the bytes that they had.
# Requires: lib/store lib/sync_lock lib/session_file
# Inputs: token base snapshot:list touched:list empty_folders:list gone_folders:list changed_folders:list
# Inputs: written:list removed:list archive_name archive_bytes results:list commit dirty:flag look_only:flag
# Inputs: rewritten:list
# Sections: not_yet:flag other_base:flag undone:list edited:list kept:list installed:list fetched:list

# Sets `hash_of` for those of these paths that are files or links.
hash_files() {
  local path sum files=() i=0
  for path; do
    : <"${path%/*}"
    if [[ -L $path ]]; then
      sum=$(readlink -n -- "$path" | sha256sum) && hash_of[$path]=${sum:0:64}
    elif [[ -f $path && -r $path ]]; then
      files+=("$path")
    fi
  done 2>/dev/null
  while read -r sum _; do hash_of[${files[i++]}]=${sum: -64}; done < <(run_in_batches sha256sum -- "${files[@]}")
  ((i == ${#files[@]})) || fail "the job's files changed while they were being compared" "Try again."
}

# Sets `obstacle` to the link or file that is in place of one of the folders above path $1. Fails if there is none.
find_obstacle() {
  local rest=${1#./}
  obstacle=.
  while [[ $rest == */* ]]; do
    obstacle+=/${rest%%/*} rest=${rest#*/}
    [[ -L $obstacle || (-e $obstacle && ! -d $obstacle) ]] && return
  done
  return 1
}

# Whether folder $1 has only files that are to be removed, and Python's caches.
will_be_empty() {
  local path
  while IFS= read -r -d '' path; do
    [[ -n ${is_removed[$path]} ]] || return
  done < <(find "$1" ! -type d ! -path '*/__pycache__/*.pyc' -print0)
}

# Whether pip has made a copy of file $1 for this job, which the program would import in its place.
is_installed() {
  local site ending=$1
  [[ $1 == *.py ]] && ((${#sites[@]})) || return
  while [[ $ending == */* ]]; do
    ending=${ending#*/}
    for site in "${sites[@]}"; do
      [[ -f $site/$ending && $(sha256sum <"$site/$ending") == "$2 "* ]] && return
    done
  done
  return 1
}

# The laptop may have fetched the job's version of a file, and then gone back to its own.
find_undone_edits() {
  local i path rewritten=()
  for ((i = 0; i < ${#in_rewritten[@]}; i += 2)); do rewritten+=("${in_rewritten[i]}"); done
  hash_files "${rewritten[@]}"
  for i in "${!rewritten[@]}"; do
    path=${rewritten[i]}
    [[ -z ${hash_of[$path]} || ${hash_of[$path]} == "${in_rewritten[2 * i + 1]}" ]] || undone+=("$path")
  done
  ((${#undone[@]}))
}

sort_out_removed() {
  local i path obstacle
  for ((i = 0; i < ${#in_removed[@]}; i += 2)); do
    path=${in_removed[i]}
    [[ -e $path || -L $path ]] || continue
    if ! find_obstacle "$path" && [[ ${hash_of[$path]} == "${in_removed[i + 1]}" ]]; then
      is_removed[$path]=yes
    else
      kept+=("$path")
    fi
  done
}

sort_out_written() {
  local i path obstacle
  for ((i = 0; i < ${#in_written[@]}; i += 3)); do
    path=${in_written[i]}
    if is_installed "$path" "${in_written[i + 1]}"; then
      installed+=("$path")
    elif find_obstacle "$path"; then
      [[ -n ${is_removed[$obstacle]} || ${edited[*]: -1} == "$obstacle" ]] || edited+=("$obstacle")
    elif [[ -d $path && ! -L $path ]] && will_be_empty "$path"; then
      old_folders+=("$path")
    elif [[ (! -e $path && ! -L $path) || ${hash_of[$path]:-none} == "${in_written[i + 1]}" ]]; then
      continue
    elif [[ ${hash_of[$path]} != "${in_written[i + 2]}" ]]; then
      edited+=("$path")
    elif [[ -z ${in_written[i + 1]}${is_unfinished[$path]} || -n ${is_result[$path]} ]]; then
      fetched+=("$path")
    else
      # The job may have it open.
      is_equal[$path]=yes
    fi
  done
}

# A sync that broke off has changed some of its files. They would count as the job's edits, unless this one has them.
check_unfinished() {
  local path
  local -A is_covered=()
  [[ -e $run/unfinished ]] || return 0
  for path in "${paths[@]}"; do is_covered[$path]=yes; done
  while IFS= read -r -d '' path; do
    [[ -n ${is_covered[$path]} ]] ||
      fail "an earlier sync broke off, so it is not known which version of ${path#./} the job has" \
        "Sync with the same edits as then, or start a new job."
    is_unfinished[$path]=yes
  done <"$run/unfinished"
}

check_folders_are_writable() {
  local folder
  for folder in "${paths[@]}"; do
    until folder=${folder%/*} && [[ -d $folder ]]; do :; done
    [[ -w $folder ]] ||
      fail "nothing was synced, because the job's folder $folder is read-only" "Run \`chmod u+w\` on it in the job."
  done
}

# Python takes a cache for current if its source has the same size and the same second.
remove_python_caches() {
  local path name caches=()
  for path; do
    name=${path##*/}
    [[ $name != *.py ]] || caches+=("${path%/*}/__pycache__/${name%.py}".*.pyc)
  done
  run_in_batches rm -f -- "${caches[@]}"
}

# The run's record and its later sessions name the commit that its files now come from.
prepare_origin() {
  local record new dirty=false
  [[ -z $in_dirty ]] || dirty=true
  record=$(<"$run/state/record") || return
  [[ $record =~ \"commit\":\"[0-9a-f]*\" ]] && new=${record/"${BASH_REMATCH[0]}"/\"commit\":\"$in_commit\"} || return
  [[ ! $new =~ \"dirty\":[a-z]+ ]] || new=${new/"${BASH_REMATCH[0]}"/\"dirty\":$dirty}
  [[ ${#paths[@]} == 0 || ! $new =~ \"code\":\"[0-9a-f]+ ]] || new=${new/"${BASH_REMATCH[0]}"/\"code\":\"}
  [[ $new != "$record" ]] || return 0
  echo "$in_commit,${in_dirty:+1}" >"$incoming/origin" && printf %s "$new" >"$incoming/record"
}

# Writes all that needs room, mostly in the folder $incoming, so that a full disk leaves the job's files as they are.
prepare_changes() {
  local archive=$in_root/packs/$in_archive_name.tar.gz
  mkdir -p -- "$incoming/files" || return
  if [[ -n $in_archive_bytes ]]; then
    printf %b "$in_archive_bytes" >"$incoming/archive" && mv -f -- "$incoming/archive" "$archive" || return
  fi
  if [[ -n $in_archive_name ]]; then
    TAR_OPTIONS='' tar --extract --gzip --same-permissions --no-same-owner --touch --file=- \
      --directory="$incoming/files" <"$archive" || return
  fi
  fields "${in_snapshot[@]}" >"$incoming/snapshot" && fields "${in_touched[@]}" >"$incoming/touched" &&
    fields "${in_empty_folders[@]}" >"$incoming/folders" && prepare_origin || return
  ((${#paths[@]})) || return 0
  # The times of the files no longer show that the job did not write them.
  : >"$run/restored" && fields "${in_changed_folders[@]}" >"$run/synced" || return
  fields "${paths[@]}" >"$incoming/unfinished" && mv -f -- "$incoming/unfinished" "$run"
}

# Moves the written files into place, with one command for each folder. A new folder moves as a whole.
move_files() {
  local i path folder files
  local -A numbers_in=()
  for ((i = 0; i < ${#in_written[@]}; i += 3)); do
    path=${in_written[i]}
    [[ -n ${is_equal[$path]} ]] || numbers_in[${path%/*}]+=" $i"
  done
  for folder in "${!numbers_in[@]}"; do
    if [[ ! -d $folder ]]; then
      while [[ ! -d ${folder%/*} ]]; do folder=${folder%/*}; done
      mv -T -- "$incoming/files/$folder" "$folder" || return
    elif [[ -d $incoming/files/$folder ]]; then
      files=()
      for i in ${numbers_in[$folder]}; do files+=("$incoming/files/${in_written[i]}"); done
      run_in_batches mv -f --target-directory="$folder" -- "${files[@]}" || return
    fi
  done
}

apply_changes() {
  local folder caches=()
  run_in_batches rm -rf -- "${!is_removed[@]}" "${old_folders[@]}" || return
  remove_python_caches "${paths[@]}" || return
  for folder in "${in_gone_folders[@]}"; do caches+=("$folder/__pycache__" "$folder"); done
  run_in_batches rmdir -- "${caches[@]}" 2>/dev/null
  move_files || return
  for folder in "${in_empty_folders[@]}"; do [[ -e $folder ]] || mkdir -p -- "$folder"; done
  if [[ -e $incoming/record ]]; then
    mv -f -- "$incoming/origin" "$run" && mv -f -- "$incoming/record" "$run/state" || return
  fi
  mv -f -- "$incoming"/{folders,touched,snapshot} "$run" && : >"$run/unfinished"
}

main() {
  local run=$in_root/runs/$in_token i paths=() sites edited=() kept=() installed=() old_folders=()
  local fetched=() undone=() incoming=$in_root/runs/$in_token/incoming
  local -A hash_of=() is_removed=() is_result=() is_equal=() is_unfinished=()
  if ! : <"$run" || [[ ! -s $run/entry ]]; then
    section not_yet
    return 0
  fi
  take_sync_lock "$run/syncing"
  trap 'rm -rf -- "$in_root/runs/$in_token"/{incoming,syncing}' EXIT
  : <"$run"
  [[ ! -e $incoming ]] || rm -rf -- "$incoming"
  if [[ $(sha256sum <"$run/snapshot") != "$in_base "* ]]; then
    section other_base
    return 0
  fi
  cd -- "$run/work" || fail "the job's work folder is gone" "Start a new job."
  sites=("$run"/python/lib*/python*/site-packages)
  for ((i = 0; i < ${#in_written[@]}; i += 3)); do paths+=("${in_written[i]}"); done
  for ((i = 0; i < ${#in_removed[@]}; i += 2)); do paths+=("${in_removed[i]}"); done
  for i in "${in_results[@]}"; do is_result[$i]=yes; done
  if ((${#in_rewritten[@]})) && find_undone_edits; then
    section undone
    fields "${undone[@]}"
    return 0
  fi
  check_unfinished
  hash_files "${paths[@]}"
  sort_out_removed
  sort_out_written
  section edited
  fields "${edited[@]}"
  section installed
  fields "${installed[@]}"
  section fetched
  fields "${fetched[@]}"
  ((${#edited[@]} + ${#installed[@]} + ${#fetched[@]} == 0)) && [[ -z $in_look_only ]] || return 0
  check_folders_are_writable
  trap '' HUP INT PIPE TERM
  write_session_file
  prepare_changes || cannot_write "$run"
  apply_changes || cannot_write "$run/work"
  section kept
  fields "${kept[@]}"
}
