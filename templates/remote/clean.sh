# shellcheck shell=bash
# Measures what can be freed and, if in_apply, frees it.
# Inputs: in_trim[] (ended runs that lose their unchanged source), in_remove[] (ended runs that go whole).

# tally KIND COUNT BYTES
tally() {
  section "$1"
  echo "$2 $3"
}

# tally_paths KIND PATH...
tally_paths() {
  local kind=$1 path bytes
  shift
  for path; do
    read -r bytes _ < <(du --summarize --bytes -- "$path" 2>/dev/null)
    tally "$kind" 1 "${bytes:-0}"
  done
}

trim_run() {
  local run=$in_root/runs/$1 list cell batch folders
  [[ ! -L $run/work ]] || return 0
  for list in "$run"/unpacked "$run"/unpacked.[0-9]*; do
    [[ -f $list && $list != *-trimmed && ! -e $list-trimmed ]] || continue
    cell=${list##*/unpacked}
    classify_files "$run/work${cell/./\/}" "$list"
    tally source "${#unchanged[@]}" "$unchanged_bytes"
    [[ -n $in_apply && ${#unchanged[@]} -gt 0 ]] && : >"$list-trimmed" || continue
    for ((batch = 0; batch < ${#unchanged[@]}; batch += 500)); do
      folders=("${unchanged[@]:batch:500}")
      rm -f -- "${folders[@]}"
      rmdir --parents --ignore-fail-on-non-empty -- "${folders[@]%/*}" 2>/dev/null
    done
  done
}

remove_run() {
  local run=$in_root/runs/$1
  tally_paths runs "$run"
  [[ -n $in_apply ]] || return 0
  cd / && rm -f -- "$in_root/recent/$1" "$run/state/record" && remove_tree "$run"
}

# Sets `needed` to the packs and builds that the kept runs and the names stand on.
find_needed() {
  local run entry
  needed=()
  for run in "$in_root"/runs/*; do
    [[ -z ${going[${run##*/}]} && -f $run/snapshot && (-e $run/state/id || ! -e $run/rc) ]] || continue
    while IFS= read -r -d '' entry; do [[ $entry == ./* ]] || needed[$entry.tar.gz]=yes; done <"$run/snapshot"
    [[ ! -f $run/env ]] || { IFS= read -r -d '' entry <"$run/env"; needed[${entry##*/}.]=yes; }
  done
  for entry in "$in_root"/envs/names/*; do resolve_path "$entry" && needed[${real##*/}.]=yes; done
}

# A submit writes what it needs and then looks for it. This hides a thing and then looks for who needs it.
# So one of the two always sees the other.
free_unneeded() {
  local path packs=() builds=()
  find_needed
  for path in "$in_root"/packs/*.tar.gz; do [[ -n ${needed[${path##*/}]} ]] || packs+=("$path"); done
  for path in "$in_root"/envs/*.build-*; do [[ -n ${needed[${path##*/}.]} || ! -e $path/.jsub-ready ]] || builds+=("$path"); done
  tally_paths packs "${packs[@]}"
  tally_paths environments "${builds[@]}"
  [[ -n $in_apply ]] || return 0

  ((${#builds[@]} == 0)) || take_lock
  for path in "${packs[@]}"; do mv -f -- "$path" "$path.$in_marker"; done
  for path in "${builds[@]}"; do chmod u+w -- "$path" && mv -f -- "$path/.jsub-ready" "$path/.jsub-hidden"; done
  find_needed
  for path in "${packs[@]}"; do
    if [[ -n ${needed[${path##*/}]} ]]; then mv -f -- "$path.$in_marker" "$path"; else rm -f -- "$path.$in_marker"; fi
  done
  for path in "${builds[@]}"; do
    [[ -z ${needed[${path##*/}.]} ]] || { mv -f -- "$path/.jsub-hidden" "$path/.jsub-ready" && chmod u-w -- "$path"; continue; }
    [[ ! ${path%.build-*} -ef $path ]] || rm -f -- "${path%.build-*}"
    remove_build "$path"
  done
}

main() {
  local LC_ALL=C live token real before
  local -A busy=() going=() needed=()
  check_store || return 0
  # What is hidden must be put back or removed, whatever becomes of the connection.
  trap '' HUP PIPE TERM
  trap release_lock EXIT
  live=$(scheduler_live_runs) || fail "Slurm did not answer, so nothing was removed" "Try again in a while."
  while read -r _ token; do
    [[ -n $token ]] && busy[$token]=yes || continue
    # A job that comes after another reads its folder.
    while read -r before; do busy[$before]=yes; done 2>/dev/null <"$in_root/runs/$token/after"
  done <<<"$live"

  for token in "${in_remove[@]}"; do
    [[ -z ${busy[$token]} ]] || { section in_use && fields "$token" && continue; }
    going[$token]=yes
    remove_run "$token"
  done
  for token in "${in_trim[@]}"; do [[ -n ${busy[$token]} ]] || trim_run "$token"; done
  free_unneeded
}
