# shellcheck shell=bash
# Tells what a job made or changed from what it only unpacked. The file `unpacked` lists the latter, and has its time.

# classify_files WORK_FOLDER UNPACKED: sets `made` and `unchanged` to `./PATH`s, and made_bytes and unchanged_bytes
# to their sizes. No link is followed.
classify_files() {
  local -A unpacked=()
  local path paths=() batch kind size changed modified since=''
  made=() unchanged=() made_bytes=0 unchanged_bytes=0
  [[ -d $1 && ! -L $1 ]] && cd -- "$1" || return 0
  if [[ -f $2 ]]; then
    since=$(TZ=UTC stat --format=%y -- "$2")
    while IFS= read -r path; do unpacked[./$path]=yes; done <"$2"
  fi
  while IFS= read -r -d '' path; do paths+=("${path#*$'\t'}"); done < <(du --all --count-links --null . 2>/dev/null)
  for ((batch = 0; batch < ${#paths[@]}; batch += 1000)); do
    while IFS='|' read -r -d '' kind size changed modified path; do
      [[ $kind == [-l]* ]] || continue
      path=${path%/}
      # Where the clock is coarse, a new file shares its time with the last one unpacked, which has an older mtime.
      if [[ -n ${unpacked[$path]} && ! $changed > $since && ($changed < $since || $modified < $since) ]]; then
        unchanged+=("$path") unchanged_bytes=$((unchanged_bytes + size))
      else
        made+=("$path") made_bytes=$((made_bytes + size))
      fi
    done < <(TZ=UTC stat --printf='%A|%s|%z|%y|%n/\0' -- "${paths[@]:batch:1000}" 2>/dev/null)
  done
}
