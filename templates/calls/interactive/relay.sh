# shellcheck shell=bash
# Carries any number of connections to a port on the loopback of a job's first node, all in one step.
#   to the node:    open ID | data ID SIZE, and that many bytes | pause ID | resume ID | close ID
#   from the node:  ready | beat | data ID BASE64 | refused ID | end ID
# Each line from the node is short enough to be written in one piece, so those of different connections never mix.
# Requires: lib/steps
# Inputs: port:number

jsub_pump() {
  local text line
  while text=$(dd bs=768K count=1 | base64 --wrap=3000) && [[ -n $text ]]; do
    for line in $text; do echo "data $1 $line"; done
  done
  echo "end $1"
}

jsub_relay() {
  local verb id size fd status sockets=()
  exec 2>/dev/null
  # Each pump is a process group, which can be ended whole.
  set -m
  while sleep 2 && kill -0 $$; do echo beat; done </dev/null &
  pumps=($!)
  trap 'kill -KILL -- "${pumps[@]/#/-}"' EXIT
  echo ready
  while read -r verb id size; do
    fd=${sockets[id]}
    if [[ $verb == open ]]; then
      exec {fd}<>"/dev/tcp/127.0.0.1/$1" || exec {fd}<>"/dev/tcp/::1/$1" || { echo "refused $id" && continue; }
      (
        for other in "${sockets[@]}"; do exec {other}>&-; done
        jsub_pump "$id"
      ) <&"$fd" &
      sockets[id]=$fd pumps[id]=$!
    elif [[ $verb == data ]]; then
      # All the bytes must be read, also if the server has gone. One that stops reading must not hold up the others.
      head -c "$size" | { [[ -n $fd ]] && timeout 10 cat >&"$fd"; status=$? && cat >/dev/null && ((status != 124)); } && continue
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

main() {
  local job node first_task step step_options=(--gres=none)
  read_entry || return 0
  section stream
  start_step 'jsub_relay jsub_pump' "$in_port"
  wait_for_step
  return 0
}
