# shellcheck shell=bash
# The display reaches a job here through its step, so no run is ever staged for it.

scheduler_allocate_with_x11() {
  echo "jsub: a job on this host needs no allocation" >&2
  return 1
}
