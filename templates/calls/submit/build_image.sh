# shellcheck shell=bash
# Pulls, builds or stores a container's image.
# Requires: lib/build lib/create_image

main() {
  run_build create_image
}
