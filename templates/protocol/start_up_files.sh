# shellcheck shell=bash
# Tells the waiting shell when a new login might differ from its own.

declare -A jsub_watched=() jsub_target_of=()

# Sets `paths` to the watched ones that exist, and `state` to what can be seen of them without starting a process.
# A last slash makes a folder's time count. NFS looks at a file or folder afresh only when it is opened.
look_at_watched() {
  local pattern path text IFS='' LC_ALL=C
  paths=() state=''
  : <"$HOME"
  for pattern in "${!jsub_watched[@]}"; do
    for path in $pattern; do
      [[ -e $path ]] || continue
      paths+=("$path") state+=$path$'\n'
      [[ $path -ef ${jsub_target_of[$path]:-$path} ]] || state+=relinked
      [[ ! -x $path ]] || state+=executable
      [[ -f $path || $path == */ ]] || continue
      text=''
      [[ $path == /@(etc|usr)/* ]] || read -r -N 20000 text <"$path"
      [[ ! $path -nt /dev/fd/$jsub_login_time ]] || text+=newer
      state+=$text
    done
  done
} 2>/dev/null

# The 22nd field of a process's status is its start, in hundredths of a second.
seconds_since_login() {
  local own new
  read -ra own <"/proc/$$/stat" && read -ra new < <(cat /proc/self/stat) && echo $(((new[21] - own[21]) / 100 + 1))
}

watch_only_the_usual_files() {
  local pattern
  jsub_watched=()
  for pattern in "$HOME"/.{bashrc,bash_profile,bash_login,profile,pam_environment,ssh/{environment,rc}} \
    /etc/{environment,profile,profile.d/\*,bashrc,bash.bashrc}; do
    jsub_watched[$pattern]=yes
  done
}

# Sets `variation` to the first reason why a new login might differ from this one, however well its files are watched.
watch_login_inputs() {
  local kind text path before
  watch_only_the_usual_files
  # A pipe has the time at which it was made.
  exec {before}< <(:)
  while read -r kind text; do
    if [[ $kind == watch ]]; then jsub_watched[$text]=yes; else variation=${variation:-$text}; fi
  done < <(print_login_inputs "$1")
  exec {jsub_login_time}< <(:)
  look_at_watched
  ((${#paths[@]} <= 1000)) || text='it reads over 1,000 files'
  for path in "${paths[@]}"; do
    [[ ! -f $path || ! $path -nt /dev/fd/$before ]] || text="it rewrites $path"
  done
  exec {before}<&-
  [[ -n $text ]] || return 0
  # Otherwise the shell would be slow, or out of date after each other login.
  variation=$text
  watch_only_the_usual_files
  look_at_watched
}

note_link_targets() {
  local i=0 target
  while IFS='' read -r -d '' target; do
    [[ $target == "${paths[i++]}" ]] || jsub_target_of[${paths[i - 1]}]=$target
  done < <(run_in_batches realpath --zero --canonicalize-missing -- "${paths[@]}")
}

# watch_start_up_files ENVIRONMENT: fails if one of them has changed since the login began.
watch_start_up_files() {
  local seconds paths state variation=''
  watch_login_inputs "$1"
  note_link_targets
  jsub_start_up_files=$state
  [[ -z $variation ]] || printf '\036varies %s\n' "$variation"
  seconds=$(seconds_since_login) || return
  [[ -z $(find -L /dev/null "${paths[@]}" -maxdepth 0 \( -type f -o -path '*/' \) -newerct "$seconds seconds ago") ]]
} 2>/dev/null

are_start_up_files_unchanged() {
  local paths state
  look_at_watched
  [[ $state == "$jsub_start_up_files" && . -ef $PWD ]]
}
