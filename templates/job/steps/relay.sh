# shellcheck shell=bash
# Carries any number of connections to a port on this node's loopback, on the streams of one step.
#   to the node:    open ID | data ID SIZE, and that many bytes | pause ID | resume ID | close ID
#   from the node:  ready | beat | data ID BASE64 | refused ID | end ID
# Each line from the node is short enough to be written in one piece, so those of different connections never mix.

jsub_pump() {
  local text line
  while text=$(dd bs=768K count=1 | base64 --wrap=3000) && [[ -n $text ]]; do
    for line in $text; do echo "data $1 $line"; done
  done
  echo "end $1"
}

# jsub_forward SIZE FD: copies that many bytes of the input to the connection, and fails if the server stops reading,
# which must not block the other connections. It reads all of the bytes even if the server has gone.
jsub_forward() {
  local status
  head -c "$1" | {
    [[ -n $2 ]] && timeout 10 cat >&"$2"
    status=$?
    cat >/dev/null && ((status != 124))
  }
}

jsub_relay() {
  local verb id size fd sockets=()
  exec 2>/dev/null
  # Each pump is a process group, so that it can be killed as a whole.
  set -m
  while sleep 2 && kill -0 $$; do echo beat; done </dev/null &
  pumps=($!)
  trap 'kill -KILL -- "${pumps[@]/#/-}"' EXIT
  echo ready
  while read -r verb id size; do
    fd=${sockets[id]}
    if [[ $verb == open ]]; then
      if ! exec {fd}<>"/dev/tcp/127.0.0.1/$1" && ! exec {fd}<>"/dev/tcp/::1/$1"; then
        echo "refused $id"
        continue
      fi
      (
        for other in "${sockets[@]}"; do exec {other}>&-; done
        jsub_pump "$id"
      ) <&"$fd" &
      sockets[id]=$fd pumps[id]=$!
    elif [[ $verb == data ]]; then
      jsub_forward "$size" "$fd" && continue
      echo "end $id"
      verb=close
    fi
    [[ -n ${sockets[id]} ]] || continue
    [[ $verb != pause ]] || kill -STOP -- "-${pumps[id]}"
    [[ $verb != resume ]] || kill -CONT -- "-${pumps[id]}"
    if [[ $verb == close ]]; then
      kill -KILL -- "-${pumps[id]}"
      exec {fd}>&-
      unset 'sockets[id]' 'pumps[id]'
    fi
  done
}
