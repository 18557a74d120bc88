# shellcheck shell=bash
# Only one build runs at a time, since builds share a package cache. Many shared disks lack flock, and a pid means
# nothing on another login node, so the lock is a folder whose owner keeps changing the file `beat` in it.
# Requires: lib/store lib/fresh

lock=$in_root/envs/.lock heartbeat=''
most_missed_heartbeats=15

# Also notices when the caller or the builder has gone, and then ends everything that this call has started.
send_heartbeats() {
  local count=0
  trap '' PIPE
  while kill -0 "$1" && section stream; do
    echo "$in_marker $((++count))" 1<>"$lock/beat"
    sleep 1
  done
  kill -TERM 0
}

take_lock() {
  local seen='' now identity missed=0 told='' builder=$BASHPID
  until mkdir -- "$lock" 2>/dev/null; do
    [[ -w ${lock%/*} ]] || cannot_write "${lock%/*}"
    : >"$lock.probe" || cannot_write "${lock%/*}"
    section stream
    [[ -n $told ]] || echo "Waiting for another build to finish."
    told=yes now=''
    refresh_path "$lock"
    read -r now 2>/dev/null <"$lock/beat"
    identity=$(stat --format=%i -- "$lock" 2>/dev/null)
    [[ "$identity $now" == "$seen" ]] || seen="$identity $now" missed=0
    if ((++missed > most_missed_heartbeats)); then
      [[ -d $lock ]] || cannot_write "${lock%/*}"
      # If several callers find the lock stale, only one can move it, because the target is then no longer empty.
      { : >"$lock/dead" && mv -T -- "$lock" "$lock.dead.$identity"; } 2>/dev/null
      missed=0
    fi
    sleep 1
  done
  # The last builder may have been on another host.
  refresh_folder "${lock%/*}"
  send_heartbeats "$builder" 2>/dev/null &
  heartbeat=$!
}

release_lock() {
  local owner
  [[ -n $heartbeat ]] || return 0
  # It may have inherited an ignored TERM, and would then end the waiting shell's next request.
  { kill -KILL "$heartbeat" && wait "$heartbeat"; } 2>/dev/null
  read -r owner _ 2>/dev/null <"$lock/beat"
  [[ -n $owner && $owner != "$in_marker" ]] || rm -rf -- "$lock"
}
