# shellcheck shell=bash
# The only compute node is this host.

# scheduler_run OPTION... COMMAND...
scheduler_run() {
  while [[ $1 == --* ]]; do shift; done
  exec "$@"
}
