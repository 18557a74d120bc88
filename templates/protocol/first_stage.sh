# shellcheck shell=bash disable=SC2317,SC2086
# What the loader reads. It skips the first line; any other shell that a start-up file has started stops there.
exit 97
# bash reads up to a delimiter one byte at a time, but a known length in blocks.
read_script() { local LC_ALL=C && IFS='' read -r -N LENGTH s; }
# The script's first line has its arguments, which are plain words.
read_script && set -- ${s%%$'\n'*} && eval "${s#*$'\n'}"
