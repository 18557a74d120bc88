# shellcheck shell=bash disable=SC2086
# The waiting shell. It runs the profile's setup once, and then serves requests until none has come for in_idle seconds.
# Its first input is a line with what first_environment.sh has printed.
# A request starts with a line that may number one of the usual scripts, which is loaded while the laptop goes on with
# its own work. Then come a line, `more|last|none LENGTH ARGUMENT...`, and the script. Only a subshell reads those, so
# nothing of a request stays for the next one.

# The laptop then knows that a request on its way has not run.
decline() {
  printf '\036declined\n'
  exit 1
}

read_request() {
  local LC_ALL=C
  read -r -t "$in_idle" jsub_use jsub_length jsub_arguments || decline
  [[ $jsub_use != none ]] || exit 0
  IFS='' read -r -N "$jsub_length" s || exit
}

# The usual scripts end by calling this. It fails unless the shell may go on.
serve_request() {
  read_request
  [[ $jsub_use == last ]] || exec </dev/null
  set -- $jsub_arguments
  eval "$s" && [[ $jsub_use == more ]]
}

exec 9<&-
# A new shell reads its script before the setup, whose aliases therefore do not reach it.
jsub_aliases=$(shopt -p expand_aliases)
prepare_shell >/dev/null 2>&1
eval "$jsub_aliases"
jsub_is_set_up=yes
read -r -t "$in_idle" jsub_environment && watch_start_up_files "$jsub_environment" || decline
printf '\036ready \n'
while hash -r && read -r -t "$in_idle" jsub_number && are_start_up_files_unchanged; do
  (
    exec {jsub_login_time}<&-
    if [[ -n $jsub_number ]]; then "jsub_script_$jsub_number"; else serve_request; fi
  ) || exit
done
decline
