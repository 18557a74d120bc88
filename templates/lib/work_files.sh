# shellcheck shell=bash
# Tells what a job made or changed from what it only unpacked, by comparing its work folder with its snapshot.

# Runs a command that prints records with a NUL after each, and adds the record `!ERRORS`. A running job may delete
# a file at any time, which is no error.
with_errors() {
  local errors line status kept=''
  { errors=$("$@" 2>&1 >&5); } 5>&1
  status=$?
  while IFS= read -r line; do
    [[ -z $line || $line == *'No such file or directory' ]] || kept+=$line$'\n'
  done < <(echo "$errors")
  if ((status != 0)) && [[ -z $errors ]]; then
    kept="$1 ended with status $status"
  fi
  printf '!%s\0' "$kept"
}

# Sets `verdicts` for the files of archive $1 that are not in `dropped`: `same`, `mode` or `other`.
# tar prints each name in quotes, and then a line for whatever differs or goes wrong.
compare_with_archive() {
  local line path=''
  while IFS= read -r line; do
    if [[ $line == \"*\" ]]; then
      path=./${line:1:${#line}-2}
      [[ $path != *\\* ]] || printf -v path %b "${path//\\\"/\"}"
      if [[ -z ${dropped[$path]} ]]; then
        verdicts[$path]=same
      else
        path=''
      fi
    elif [[ -n $path && $line == *': Mode differs' ]]; then
      verdicts[$path]=mode
    elif [[ -n $path ]]; then
      verdicts[$path]=other
    fi
  done < <(
    {
      TAR_OPTIONS='' tar --compare --gzip --verbose --quoting-style=c --file=- <"$in_root/packs/$1.tar.gz"
      (($? < 3)) || echo killed
    } 2>&1 | grep -avE ': (Uid|Gid|Mod time) differs$|^tar: Exiting with failure'
  )
}

compare_with_snapshot() {
  local entry archive=''
  local -A dropped=()
  while IFS= read -r -d '' entry; do
    if [[ $entry == ./* ]]; then
      dropped[$entry]=yes
      continue
    fi
    [[ -z $archive ]] || compare_with_archive "$archive"
    archive=$entry dropped=()
  done <"$1"
  [[ -z $archive ]] || compare_with_archive "$archive"
}

# classify_files RUN_FOLDER [CELL]: sets `made` to `SIZE TIME new|other ./PATH`s, `unchanged` and `deleted` to
# `./PATH`s, and unchanged_bytes. Adds to `unreadable` what went wrong.
# A file that only got another mode is in no list. No link is followed.
classify_files() {
  local -A verdicts=()
  local record paths=() kind size links time path work=$1/work${2:+/$2}
  made=() unchanged=() deleted=() unchanged_bytes=0
  [[ -e $work && ! -L $work ]] || return 0
  if ! cd -- "$work" 2>/dev/null; then
    unreadable+="cannot enter $work"$'\n'
    return 0
  fi
  compare_with_snapshot "$1/snapshot"
  while IFS= read -r -d '' record; do
    if [[ $record == !* ]]; then unreadable+=${record:1}; else paths+=("${record#*$'\t'}"); fi
  done < <(with_errors du --all --count-links --null .)
  while IFS='|' read -r -d '' kind size links time path; do
    [[ $kind != !* ]] || unreadable+=${kind:1}
    [[ $kind == [-l]* ]] || continue
    path=${path%/}
    case ${verdicts[$path]} in
      same) unchanged+=("$path") unchanged_bytes=$((unchanged_bytes + (links > 1 ? 0 : size))) ;;
      mode) ;;
      *) made+=("$size $time ${verdicts[$path]:-new} $path") ;;
    esac
    verdicts[$path]=present
  done < <(with_errors run_in_batches stat --printf='%A|%s|%h|%Y|%n/\0' -- "${paths[@]}")
  for path in "${!verdicts[@]}"; do [[ ${verdicts[$path]} == present ]] || deleted+=("$path"); done
}
