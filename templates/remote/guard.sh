# shellcheck shell=bash
# The first line of every script. The loader skips it; any other shell that a start-up file has started stops here.
exit 97
