# shellcheck shell=bash
# srun passes on only whole lines, so a progress bar would never reach the log. Its --unbuffered does not help: that
# gives the program a terminal, and lets tasks cut into each other's lines.

# Copies its input, and ends the line each second while a progress bar is on it.
jsub_end_bar_lines() {
  trap '' HUP INT TERM USR1 USR2 XCPU PIPE
  exec tee >(command -p stdbuf -o0 tr -cd '\r\n' | while :; do
    IFS= read -r -t 1 jsub_line_ends && continue
    (($? > 128)) || break
    [[ -z $jsub_line_ends ]] || echo
  done)
}

# jsub_with_progress_bars together|apart COMMAND...: streams that share a log share a copier, which keeps their order.
jsub_with_progress_bars() {
  local jsub_out jsub_err jsub_copiers jsub_status jsub_tries=0
  exec {jsub_out}> >(PATH+=:/usr/bin:/bin jsub_end_bar_lines 2>/dev/null)
  jsub_copiers=($!)
  if [[ $1 == together ]]; then
    exec {jsub_err}>&"$jsub_out"
  else
    exec {jsub_err}> >(PATH+=:/usr/bin:/bin jsub_end_bar_lines >&2 2>/dev/null {jsub_out}>&-)
  fi
  jsub_copiers+=($!)
  trap : PIPE
  "${@:2}" 1>&"$jsub_out" 2>&"$jsub_err"
  jsub_status=$?
  # Only a KILL ends a copier. If a step's KILL gets there first, the next write dies of the broken pipe.
  if ((jsub_status == 141)) && ! { kill -0 "${jsub_copiers[0]}" && kill -0 "${jsub_copiers[1]}"; } 2>/dev/null; then
    jsub_status=137
  fi
  exec {jsub_out}>&- {jsub_err}>&-
  # The last output must get through before the step ends. A process left in the background may keep a stream open.
  while kill -0 "${jsub_copiers[0]}" 2>/dev/null || kill -0 "${jsub_copiers[1]}" 2>/dev/null; do
    ((++jsub_tries < 500)) || break
    jsub_pause 0.01
  done
  return "$jsub_status"
}
