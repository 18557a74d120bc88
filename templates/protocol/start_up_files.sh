# shellcheck shell=bash
# Tells the waiting shell when a new login might differ from its own.

declare -A jsub_watched=()
jsub_watched_files=0

# Prints what the shell text on its input seems to read or to look for: each word, and each quoted path as a whole.
print_named_paths() {
  local reads='(^|[;&|({`[:space:]])((source|\.|cat|for +[[:alnum:]_]+ +in)[[:space:]]|<)'
  local tests='(\[|test|if|!|&&|\|\|) +-[defrsx] '
  local text word="(\"[^\"]*\"|'[^']*'|[^[:space:]\"'<()])+"
  text=$(grep -av '^[[:space:]]*#' | tr -d '\0')
  {
    echo "$text" | grep -aoE "($reads|$tests)"'[^;&|()<>`]+' | grep -aoE "$word"
    # What any program is given in a command substitution, and what follows one as in `$(dirname "$0")/file`.
    echo "$text" | grep -aoE '\$\([^()]*' | grep -aoE "$word" | grep -aE '^"?(~|\$\{?HOME\}?)/'
    echo "$text" | grep -aE '(source|\.) .*\$\(' | grep -aoE '\)"?/[^[:space:];)]+'
  } | tr -d "\"'" | sort -u
}

# Sets `path` to the word $1 with its variables filled in. Nothing in it is run. Fails if a variable has no value.
expand_path() {
  # shellcheck disable=SC2016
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
  [[ $path != @(/dev/*|/proc/*|/sys/*|-*|.|[][!]|]]|\&\&|source|cat|for|in|if|test) ]]
}

# Watches a path or a pattern, unless that stands for a folder of data. Adds the user's own files to `found`.
watch_path() {
  local file files IFS=''
  [[ -z ${jsub_watched[$1]} && $1 != "$HOME/*"* && $1 != "$PWD/*"* ]] || return 0
  # shellcheck disable=SC2206
  files=($1)
  ((${#files[@]} <= 100 && (jsub_watched_files += ${#files[@]} + 1) <= 1000)) || return 0
  jsub_watched[$1]=yes
  for file in "${files[@]}"; do
    [[ ! -f $file || $file == /@(etc|usr)/* ]] || found+=("$file")
  done
}

# Watches what the words on its input name, and sets `found`. A relative path may start in any folder of the login's.
watch_paths() {
  local word path folder read_files=("${found[@]}")
  found=()
  while IFS='' read -r word; do
    expand_path "$word" || continue
    while [[ $path == */ ]]; do path=${path%/}; done
    [[ -n $path ]] || continue
    if [[ $path == /* ]]; then
      watch_path "$path"
    elif [[ $path == \)/* ]]; then
      for folder in "${read_files[@]}"; do watch_path "${folder%/*}${path:1}"; done
    elif [[ $path != \** ]]; then
      for folder in "$HOME" "$PWD" "${OLDPWD:-$PWD}"; do watch_path "$folder/$path"; done
    fi
  done
}

# A module's folder changes with its default and with each new version. A last slash makes a folder's time count.
watch_modules() {
  local files path
  IFS=: read -ra files <<<"$_LMFILES_"
  for path in "${files[@]}"; do
    watch_path "$path"
    watch_path "${path%/*}/"
    watch_path "${path%/*}/.[mv]*"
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

# Fails if one of them has changed since the login began.
watch_start_up_files() {
  local found=() seconds paths state
  watch_paths < <(
    printf '%s\n' .{bashrc,bash_profile,bash_login,profile,cshrc,tcshrc,zshenv,pam_environment,modulerc,condarc} \
      .ssh/{environment,rc} .config/{fish/{config.fish,conf.d/\*,fish_variables},lmod/\*} .lmod.d/default\* \
      /etc/{environment,profile,profile.d/\*,bashrc,bash.bashrc}
    ((${#in_setup[@]} == 0)) || printf '%s\n' "${in_setup[@]}" | print_named_paths
  )
  while ((${#found[@]})); do
    watch_paths < <(head -vc 200000 -- "${found[@]}" 2>/dev/null | print_named_paths)
  done
  watch_modules
  # A pipe has the time at which it was made.
  exec {jsub_login_time}< <(:)
  look_at_watched
  jsub_start_up_files=$state
  seconds=$(seconds_since_login) || return
  [[ -z $(find -L /dev/null "${paths[@]}" -maxdepth 0 \( -type f -o -path '*/' \) -newerct "$seconds seconds ago") ]]
}

are_start_up_files_unchanged() {
  local paths state
  look_at_watched
  [[ $state == "$jsub_start_up_files" && . -ef $PWD ]]
}
