# shellcheck shell=bash
# Tells the waiting shell when a new login might differ from its own.

declare -A jsub_watched=()

# Prints what the shell text on its input seems to read or to look for: each word, and each quoted path as a whole.
print_named_paths() {
  local start='(^|[;&|({`[:space:]])((source|\.|cat|-[defrsx]|for +[[:alnum:]_]+ +in)[[:space:]]|<)'
  grep -av '^[[:space:]]*#' |
    grep -aoE "$start"'[^;&|()<>`]+' |
    grep -aoE "(\"[^\"]*\"|'[^']*'|[^[:space:]\"'<(])+" |
    tr -d "\"'" |
    sort -u
}

# Sets `path` to the word $1 with its variables filled in. Nothing in it is run. Fails if a variable has no value.
expand_path() {
  local pattern='^([^$]*)\$(([A-Za-z_][A-Za-z0-9_]*)|\{([A-Za-z_][A-Za-z0-9_]*)(:?-([^}]*))?\})(.*)' rest=$1 name
  path=''
  [[ $rest != \~* ]] || rest=\$HOME${rest:1}
  while [[ $rest =~ $pattern ]]; do
    name=${BASH_REMATCH[3]}${BASH_REMATCH[4]}
    [[ -n ${!name}${BASH_REMATCH[6]} ]] || return
    path+=${BASH_REMATCH[1]}${!name} rest=${BASH_REMATCH[7]}
    [[ -n ${!name} ]] || rest=${BASH_REMATCH[6]}$rest
  done
  path+=$rest
  [[ $path == /* ]] || path=$HOME/$path
  [[ $path != /@(dev|proc|sys)/* && $rest != @(-*|.|]|]]|source|cat|for|in) ]]
}

# Watches the paths on its input, which may be patterns. Sets `found` to those of the user's files that are new to it.
watch_paths() {
  local word path file IFS=''
  found=()
  while read -r word && ((${#jsub_watched[@]} < 500)); do
    expand_path "$word" && [[ -z ${jsub_watched[$path]} ]] || continue
    jsub_watched[$path]=yes
    for file in $path; do
      [[ ! -f $file || $file == /@(etc|usr)/* ]] || found+=("$file")
    done
  done
}

# Sets `paths` to the watched ones that exist, and `state` to what can be seen of them without starting a process.
# NFS looks at a file or folder afresh only when it is opened.
look_at_watched() {
  local pattern path text IFS='' LC_ALL=C
  paths=() state=''
  : <"$HOME"
  for pattern in "${!jsub_watched[@]}"; do
    for path in $pattern; do
      [[ -e $path ]] || continue
      paths+=("$path") state+=$path$'\n'
      [[ -f $path ]] || continue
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

# Fails if one of them has changed since the login began.
watch_start_up_files() {
  local found seconds paths state
  watch_paths < <(
    printf '%s\n' .{bashrc,bash_profile,bash_login,profile,cshrc,tcshrc,zshenv,pam_environment,modulerc,condarc} \
      .ssh/{environment,rc} .config/{fish/{config.fish,conf.d/\*,fish_variables},lmod/\*} .lmod.d/default\* \
      /etc/{environment,profile,profile.d/\*,bashrc,bash.bashrc}
    printf '%s\n' "${in_setup[@]}" | print_named_paths
  )
  while ((${#found[@]})); do
    watch_paths < <(head -vc 200000 -- "${found[@]}" 2>/dev/null | print_named_paths)
  done
  # A pipe has the time at which it was made.
  exec {jsub_login_time}< <(:)
  look_at_watched
  jsub_start_up_files=$state
  seconds=$(seconds_since_login) || return
  [[ -z $(find -L /dev/null "${paths[@]}" -maxdepth 0 -type f -newerct "$seconds seconds ago") ]]
}

are_start_up_files_unchanged() {
  local paths state
  look_at_watched
  [[ $state == "$jsub_start_up_files" ]]
}
