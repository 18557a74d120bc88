# shellcheck shell=sh
# The command line of a session that only stays open until its input ends. Any login shell can run it.
echo jsub-is-open
cat >/dev/null
