# shellcheck shell=bash
# Removes one of jsub's environments or images, by name or key, unless a live job uses it.
# Requires: lib/store lib/conda lib/build_lock backend/queue
# Inputs: env_name
# Sections: kept_as?

main() {
  local envs=$in_root/envs key=$in_env_name name build run id live
  if [[ -L $envs/names/$in_env_name ]]; then
    key=$(readlink -- "$envs/names/$in_env_name") && key=${key#../}
    for name in "$envs"/names/*; do
      [[ ${name##*/} != "$in_env_name" && $name -ef $envs/$key ]] || continue
      rm -f -- "$envs/names/$in_env_name"
      section kept_as
      printf %s "${name##*/}"
      return 0
    done
  elif [[ ! -L $envs/$key ]]; then
    if ! find_environment "$in_env_name"; then
      report_missing_environment
      return 0
    fi
    fail "jsub did not build $prefix, so it leaves it alone" "Remove it with conda on the cluster."
  fi

  trap 'exit 1' HUP PIPE TERM
  trap release_lock EXIT
  take_lock
  if ! live=$(scheduler_live_runs); then
    fail "$scheduler_name did not answer, so the environment may be in use" "Try again in a while." no-answer
  fi
  while read -r id run; do
    [[ $(cat -- "$in_root/runs/$run/env" 2>/dev/null) != */"$key".build-* ]] ||
      fail "job $id uses $in_env_name" "Wait for it to end, or run \`jsub cancel $id\`."
  done < <(echo "$live")
  for name in "$envs"/names/*; do [[ $name -ef $envs/$key ]] && rm -f -- "$name"; done
  rm -f -- "$envs/$key"
  for build in "$envs/$key".build-*; do
    chmod u+w -- "$build" || return
    rm -f -- "$build/.jsub-ready" || return
    remove_build "$build" || return
  done
}
