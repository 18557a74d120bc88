# shellcheck shell=bash
# Waits for a process, or for a file of another host. Jobs use this too.

# jsub_wait PID: waits for the process and returns its status, even if signals interrupt the wait.
jsub_wait() {
  local status=127 again
  while kill -0 "$1" 2>/dev/null; do
    wait "$1" 2>/dev/null
    status=$?
  done
  # bash may miss the end of a child that comes together with a signal, and would wait until all others have ended.
  if ((status >= 127)) && [[ $'\n'$(jobs -pr)$'\n' == *$'\n'$1$'\n'* ]]; then
    return $((status > 128 ? status : 255))
  fi
  # A signal may have ended the last wait. If none did, bash 5.3 has forgotten the process, and says 127.
  wait "$1" 2>/dev/null
  again=$?
  return $((again == 127 ? status : again))
}

# jsub_exists PATH: NFS remembers for a minute that a file was missing, unless its folder is opened.
jsub_exists() {
  [[ -e $1 || -L $1 ]] && return
  [[ $1 == /*/* ]] && jsub_exists "${1%/*}" && : 2>/dev/null <"${1%/*}" && [[ -e $1 || -L $1 ]]
}

# jsub_await SECONDS PATH: waits for the path to exist, since a node may see a new file late.
jsub_await() {
  local tries=$(($1 * 5))
  until jsub_exists "$2"; do
    ((tries-- > 0)) || return
    sleep 0.2 || return
  done
}
