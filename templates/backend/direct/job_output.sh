# shellcheck shell=bash
# Tasks write straight to the log here, so their output needs no help.

# jsub_with_progress_bars together|apart COMMAND...
jsub_with_progress_bars() {
  "${@:2}"
}
