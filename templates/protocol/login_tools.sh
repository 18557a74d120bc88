# shellcheck shell=bash disable=SC2016
# What the parts of a login that cannot be traced depend on: other shells, modules and conda. See login_inputs.sh.

# Debian's csh.cshrc, zshenv and 00debian-profile.fish, which read only what is watched here.
stock_file_hashes=' 0589fd616021eebe 9e170ac4f34d486e 69ca52b6741df9b8 '

print_code() {
  grep -avE '^\s*(#|$)' -- "$1"
}

# Whether file $1, of another shell than bash, does no more than set variables and print.
is_plain_start_up_file() {
  local text='[^`(|<*]' plain='alias|echo|export|limit|printf|read|set|setenv|umask|unset|unsetenv'
  local guard='if (not )?status (--)?is-\w+|if *\([ !]*\$\?prompt *\) *(then|exit)|else|end|endif'
  # The user's file for zsh would be elsewhere.
  [[ $1 != /etc/* ]] || ! print_code "$1" | grep -q ZDOTDIR || return
  print_code "$1" | sed -E 's/\$<//; s/= \(/=/; s/;|&&/\n/g' |
    grep -aqvE "^\s*(($plain)(\s$text*)?|\w+=$text*|$guard|)\s*$" || return 0
  is_listed "$(print_code "$1" | sha256sum | cut -c-16)" "$stock_file_hashes"
}

# Only bash is traced, so the files of another login shell, $1, must be plain.
note_other_shell() {
  local patterns=() path IFS=''
  case $1 in
    */bash | */sh | */dash) return ;;
    *csh) patterns=("$HOME"/.{,t}cshrc /etc/{csh.cshrc,csh/cshrc.d/\*}) ;;
    */zsh) patterns=("$HOME/.zshenv" /etc/{,zsh/}zshenv) ;;
    */fish)
      patterns=({"$HOME/.config",/etc}/fish/{config.fish,conf.d/\*})
      patterns+=({"$HOME/.local",/usr,/usr/local}/share/fish/vendor_conf.d/\*)
      echo "watch $HOME/.config/fish/fish_variables"
      ;;
    *) echo "varies $1 cannot be traced" && return ;;
  esac
  printf 'watch %s\n' "${patterns[@]}"
  # shellcheck disable=SC2068
  for path in ${patterns[@]}; do
    [[ ! -e $path ]] || is_plain_start_up_file "$path" || echo "varies $path cannot be traced"
  done
}

# A module's folder changes with its default and with each new version, and any folder of MODULEPATH may get one.
note_module_names() {
  local entry name IFS=:
  for entry in $MODULEPATH; do
    echo "watch ${entry%/}/"
    for name; do
      while [[ $name != [-/]* && -n $name ]]; do
        [[ ! -d $entry/$name ]] || printf 'watch %s\n' "$entry/$name/" "$entry/$name/.[mv]*"
        [[ $name == */* ]] || break
        name=${name%/*}
      done
    done
  done
  printf 'watch %s\n' "$HOME"/.{modulerc\*,lmod.d/\*,module/\*,config/lmod/\*}
}

note_loaded_modules() {
  local path IFS=:
  local lua='\b(capture|subprocess|execute|(do|load)file|require|source_sh|is(File|Dir)|io\.\w+|os\.date) *[({"]'
  local tcl='[[{]\s*(exec|open|clock|glob|file\s+(exists|is|read))|^\s*(source|system|exec|puts\s+stdout)\b'
  [[ -n $LOADEDMODULES ]] || return 0
  # shellcheck disable=SC2086
  note_module_names $LOADEDMODULES
  for path in $_LMFILES_; do
    echo "watch $path"
    ! grep -qE "$lua|$tcl" -- "$path" || echo "varies the module $path reads more than its own file"
  done
}

# What `conda activate` and its like read. Any argument may name an environment.
note_conda() {
  local name
  for name; do
    [[ $name == -* ]] || note_paths "$name" {"$HOME/.conda","$MAMBA_ROOT_PREFIX","${CONDA_EXE%/*/*}"}/envs/"$name"
  done
  note_paths "$HOME"/.{condarc,mambarc,conda/{environments.txt,.condarc,condarc},config/conda/{.,}condarc}
  [[ -z $CONDA_EXE ]] || note_paths "${CONDA_EXE%/*/*}"/{.condarc,conda-meta/history}
  [[ -n $CONDA_PREFIX ]] || return 0
  note_paths "$CONDA_PREFIX"/conda-meta/{history,state}
  note_pattern "$CONDA_PREFIX/etc/conda/*/*"
}
