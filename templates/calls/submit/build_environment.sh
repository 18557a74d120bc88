# shellcheck shell=bash
# Builds a conda environment.
# Requires: lib/build lib/create_environment

main() {
  run_build create_environment
}
