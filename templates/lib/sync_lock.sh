# shellcheck shell=bash
# Lets one sync at a time compare and change a job's files. Many shared disks lack flock, so the lock is a link that
# names its owner.
# Requires: lib/store

# Whether the owner $2 of lock $1 was killed. On another login node, only the lock's age can tell.
is_abandoned() {
  local host pid
  IFS=, read -r host pid _ <<<"$2"
  if [[ $host == "$HOSTNAME" ]]; then [[ ! -O /proc/$pid ]]; else [[ -n $(find "$1" -maxdepth 0 -mmin +10) ]]; fi
}

# take_sync_lock LOCK: the caller removes it.
take_sync_lock() {
  local failure owner self=$HOSTNAME,$BASHPID,$in_marker give_up=$((SECONDS + 60))
  until failure=$(LC_ALL=C exec ln -sT -- "$self" "$1" 2>&1); do
    [[ $failure == *'File exists' ]] || cannot_write "${1%/*}"
    ((SECONDS < give_up)) || fail "another sync of this job has not ended" "Try again in a few minutes."
    : <"${1%/*}"
    owner=$(readlink -- "$1") || continue
    # Of those that find it abandoned, only one can make this folder. Its owner may have left it and ended meanwhile.
    if is_abandoned "$1" "$owner" && [[ $(readlink -- "$1") == "$owner" ]] && mkdir -- "$1.${owner##*,}"; then
      rm -f -- "$1"
    fi
    sleep 0.05
  done 2>/dev/null
}
