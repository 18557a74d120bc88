# shellcheck shell=bash disable=SC2086
# The waiting shell. It runs the profile's setup once, and then serves requests until none has come for in_idle seconds.
# A request is a line, `more|last LENGTH ARGUMENT...`, and then a script. Only a subshell reads the script, so nothing
# of it stays for the next one.

read_request() {
  local LC_ALL=C
  IFS='' read -r -t "$in_idle" -N "$jsub_length" s
}

exec 9<&-
prepare_shell >/dev/null 2>&1
jsub_is_set_up=yes
watch_start_up_files || exit
section ready
while hash -r && read -r -t "$in_idle" jsub_use jsub_length jsub_arguments && are_start_up_files_unchanged; do
  (
    read_request || exit
    [[ $jsub_use == last ]] || exec </dev/null
    set -- $jsub_arguments
    eval "$s"
  ) || exit
  [[ $jsub_use != last ]] || exit 0
done
# The laptop then knows that a request on its way has not run.
printf '\036declined\n'
