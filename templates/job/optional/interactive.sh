# shellcheck shell=bash
# Keeps an allocation for `jsub run`, whose shell or command comes as a step of its own.
# Requires: job/optional/session_task

# jsub_keep_allocation kept|owned: an owned job ends with the status in the file `released`, or after five minutes
# with no session in it.
jsub_keep_allocation() {
  local status session alone=0
  jsub_record_entry
  while [[ $1 == kept ]]; do jsub_pause 3600; done
  # Opening the folder makes NFS look for new files.
  until : <"$JSUB_RUN" && read -r status 2>/dev/null <"$JSUB_RUN/released"; do
    if read -r session 2>/dev/null <"$JSUB_RUN/entered" && kill -0 "$session" 2>/dev/null; then
      alone=0
    fi
    ((++alone < 1500)) || jsub_die "nobody has been in this job for five minutes, so it ends"
    jsub_pause 0.2
  done
  exit "$status"
}
