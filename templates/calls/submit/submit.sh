# shellcheck shell=bash
# Stores a snapshot and queues its job. The payload, if in_streamed_as is set, is an archive followed by its SHA-256.
# in_origin and in_earlier are the first and the latest run of a sweep whose cells this one repeats.
# If it goes on in the work folder of one, in_known_runs are those that the laptop has found not to use that folder.
# in_limits is the hash of the limits that the laptop judged the job by.
# Requires: lib/store lib/resolve_run lib/use_environment lib/datasets
# Requires: backend/launch backend/launch_sweep backend/launch_held backend/limits
# Inputs: token record script helpers source cells secrets:list folders:list after:list after_cells:list
# Inputs: snapshot:list empty_folders:list touched:list streamed_as archive_name archive_bytes needed_cells:list
# Inputs: call_bytes call_path
# Inputs: origin earlier known_runs:list limits allocations:number stage_only:flag is_in_pipeline:flag
# Sections: id? notices limits? limits_confirmed:flag missing_archives:list? no_zstd:flag damaged:flag cleaned_away:flag

# Prints the hexadecimal digits among the first 64 bytes of its input.
print_checksum() {
  local sum
  read -r -N 64 sum
  echo "${sum//[!0-9a-f]/}"
}

# Passes on all of its input but the last 64 bytes, and writes to descriptor 5 their text and the SHA-256 of the rest.
check_on_the_way() {
  tee >(tail -c 64 | print_checksum >&5 2>/dev/null) | head -c -64 | tee >(sha256sum >&5)
}

receive_archive() {
  local draft=$in_root/packs/.$in_token sums sum other gzip=(gzip -1)
  trap 'rm -f -- "$in_root/packs/.$in_token"' EXIT
  if [[ $in_streamed_as == zstd ]]; then
    if ! zstd --version &>/dev/null; then
      section no_zstd
      exit 0
    fi
    # zstd's own gzip, where it has one, takes a third less time than GNU's.
    ! zstd --format=gzip --stdout </dev/null &>/dev/null || gzip=(zstd --format=gzip -1 --quiet)
    sums=$({ set -o pipefail && check_on_the_way | zstd --decompress --quiet | "${gzip[@]}" >"$draft"; } 5>&1)
  else
    sums=$({ check_on_the_way >"$draft"; } 5>&1)
  fi
  # shellcheck disable=SC2181
  (($? == 0)) || cannot_write "$in_root/packs"
  read -r -d '' sum other < <(echo "${sums//-/}")
  if [[ $sum != "$other" ]]; then
    section damaged
    exit 0
  fi
  mv -f -- "$draft" "$in_root/packs/$sum.tar.gz" || cannot_write "$in_root/packs"
  trap - EXIT
  in_snapshot+=("$sum")
}

# A small archive comes inside the script, which runs only if it is whole. That saves several processes.
store_inline_archive() {
  local draft=$in_root/packs/.$in_token
  if printf %b "$in_archive_bytes" >"$draft"; then
    # The rename goes on while the run is set up.
    mv -f -- "$draft" "$in_root/packs/$in_archive_name.tar.gz" &
    renaming=$!
    return
  fi
  rm -f -- "$draft"
  cannot_write "$in_root/packs"
}

report_missing_archives() {
  local entry missing=()
  for entry in "${in_snapshot[@]}"; do
    if [[ $entry == ./* || (-n $renaming && $entry == "$in_archive_name") ]]; then
      continue
    fi
    [[ -s $in_root/packs/$entry.tar.gz ]] || missing+=("$entry")
  done
  ((${#missing[@]})) || return
  section missing_archives
  fields "${missing[@]}"
  return 0
}

write_run() {
  local run=$1
  if ((${#run_folders[@]})); then
    mkdir -p -- "${run_folders[@]}" || return
  fi
  printf %s "$in_script" >"$run/job.sh" || return
  printf %s "$in_helpers" >"$run/helpers.sh" || return
  fields "${in_snapshot[@]}" >"$run/snapshot" || return
  printf %b "$in_source" >"$run/source" || return
  if [[ -n $in_call_bytes ]]; then
    printf %b "$in_call_bytes" >"$run/call.zip" || return
  elif [[ -n $in_call_path ]]; then
    ln -- "$in_root/$in_call_path" "$run/call.zip" 2>/dev/null ||
      cp -- "$in_root/$in_call_path" "$run/call.zip" || return
    touch -- "$run/call.zip"
  fi
  if [[ -n $in_cells ]]; then
    printf %s "$in_cells" >"$run/state/cells" || return
  fi
  if ((${#in_after[@]})); then
    printf '%s\n' "${in_after[@]}" >"$run/after" || return
  fi
  if ((${#in_after_cells[@]})); then
    printf '%s %s %s\n' "${in_after_cells[@]}" >"$run/after_cells" || return
  fi
  if ((${#in_needed_cells[@]})); then
    printf '%s %s\n' "${in_needed_cells[@]}" >"$run/needed_cells" || return
  fi
  if ((${#in_empty_folders[@]})); then
    fields "${in_empty_folders[@]}" >"$run/folders" || return
  fi
  if ((${#in_touched[@]})); then
    fields "${in_touched[@]}" >"$run/touched" || return
  fi
  if [[ -n $in_earlier ]]; then
    echo "$in_earlier" >"$run/earlier" || return
  fi
  if [[ -n $in_origin ]]; then
    make_private "$in_root/reruns"
    : >"$in_root/reruns/$in_origin.$in_token" || return
  fi
  printf %s "$in_record" >"$run/state/record" || return
  if ((${#datasets[@]})); then
    fields "${datasets[@]}" >"$run/datasets" || return
    # The length of the log of uploads tells later which of them came before this job.
    if : 2>/dev/null <"$in_root/uploads"; then
      stat --format=%s -- "$in_root/uploads" >"$run/uploads_seen" || return
    fi
  fi
  if [[ -n $prefix ]]; then
    printf %s "$prefix" >"$run/env" || return
  fi
  if ((${#in_secrets[@]})); then
    (umask 077 && fields "${in_secrets[@]}" >"$run/secrets") || return
  fi
  # A lookup need not wait for this process once it has been killed.
  echo "$HOSTNAME $BASHPID" >"$in_root/recent/$in_token"
}

# Each rerun has noted itself before it looks, so of two at the same time at least one sees the other.
has_rival() {
  local note other
  ((${#in_known_runs[@]})) || return
  for note in "$in_root/reruns/$in_origin".*; do
    other=$in_root/runs/${note##*.}
    [[ " $in_token ${in_known_runs[*]} " != *" ${note##*.} "* && $(readlink -- "$other/owner") != void ]] || continue
    # One that has had no job for long has broken off.
    [[ ! -s $other/state/id && -z $(find "$note" -mmin -10) ]] || return 0
  done
  return 1
}

# Sites purge files by their age, so what is in use gets a new date.
freshen_archives() {
  local entry paths=("$in_root/format")
  for entry in "${in_snapshot[@]}"; do [[ $entry == ./* ]] || paths+=("$in_root/packs/$entry.tar.gz"); done
  touch --no-create -- "${paths[@]}"
}

check_log_folders() {
  local folder
  for folder in "${in_folders[@]}"; do
    if [[ $folder == "$in_root/runs/"* ]]; then
      run_folders+=("$folder")
      continue
    fi
    [[ -d $folder ]] || mkdir -p -- "$folder"
    if [[ ! -d $folder || ! -w $folder ]]; then
      fail "cannot write the job's log in $folder" \
        "Give \`output\` a plain file name, which puts it in your log folder."
    fi
  done
}

# Fails, after reporting the site's limits, unless they are those that the laptop knows. They come on descriptor $1.
confirm_limits() {
  local limits
  limits=$(cat <&"$1")
  if [[ $(printf %s "$limits" | sha256sum) == "$in_limits "* ]]; then
    section limits_confirmed
    return
  fi
  section limits
  printf %s "$limits"
  return 1
}

main() {
  local run=$in_root/runs/$in_token prefix='' datasets=() run_folders=() id='' renaming='' status asking is_rejected=''
  scheduler_check_launch
  [[ -z $in_limits ]] || exec {asking}< <(scheduler_limits)
  open_store
  [[ -z $in_streamed_as ]] || receive_archive
  [[ -z $in_archive_name ]] || store_inline_archive
  if [[ -n $asking ]]; then
    confirm_limits "$asking" || return 0
  fi
  report_missing_archives && return 0
  link_datasets || return 0
  check_log_folders
  resolve_environment || return 0

  # From here on the script runs to its end, whatever becomes of the connection.
  trap '' HUP INT PIPE TERM
  mkdir -m 700 -- "$run" "$run/state" || cannot_write "$in_root/runs"
  if ! write_run "$run"; then
    discard_run "$in_token"
    cannot_write "$run"
  fi
  if has_rival; then
    discard_run "$in_token"
    fail "another rerun of this job is being submitted, so this one was not" "\`jsub ps\` shows whether it was."
  fi
  if [[ -n $renaming ]]; then
    wait "$renaming" || cannot_write "$in_root/packs"
  fi
  renaming=''
  # `jsub clean` sees from now on what this run needs, but may have removed it just before.
  if report_missing_archives || [[ $prefix == */envs/*.build-* && ! -e $prefix/.jsub-ready ]]; then
    discard_run "$in_token"
    section cleaned_away
    return 0
  fi
  freshen_archives &>/dev/null &
  if [[ -n $in_stage_only ]]; then
    if [[ -n $in_is_in_pipeline ]] && ! scheduler_print_launch >"$run/launch"; then
      discard_run "$in_token"
      cannot_write "$run"
    fi
    section id
    return 0
  fi
  if ((in_allocations > 0)); then scheduler_launch_sweep "$run"; else scheduler_launch "$run"; fi
  status=$?
  if ! resolve_run "$in_token" && scheduler_report_rejection "$run"; then
    is_rejected=yes
  fi
  echo "$status" >"$run/rc"

  section notices
  [[ -s $run/sbatch.err ]] && printf '%s\n' "$(<"$run/sbatch.err")"
  while IFS= read -r line || [[ -n $line ]]; do
    [[ $line == "$id" ]] || printf '%s\n' "$line"
  done <"$run/sbatch.out"
  # If a job may still appear, the void run stays to tell it why it must not start.
  [[ -z $is_rejected ]] || discard_run "$in_token"
  return 0
}
