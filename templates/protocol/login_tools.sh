# shellcheck shell=bash disable=SC2016
# What the parts of a login that cannot be traced depend on: other shells, modules and conda. See login_inputs.sh.

# Only bash is traced, so the user's files of another login shell, $1, must do no more than set variables and print.
note_other_shell() {
  local own=() sites=() text='[^`(|<*]' plain='alias|echo|export|limit|printf|read|set|setenv|umask|unset|unsetenv'
  local guard='if (not )?status (--)?is-\w+|if *\([ !]*\$\?prompt *\) *(then|exit)|else|end|endif'
  case $1 in
    */bash | */sh | */dash) return ;;
    *csh) own=(.cshrc .tcshrc) sites=(csh.cshrc 'csh/cshrc.d/*') ;;
    */zsh) own=(.zshenv) sites=(zshenv zsh/zshenv) ;;
    */fish) own=(.config/fish/{config.fish,conf.d/\*}) sites=(fish/{config.fish,conf.d/\*}) ;;
    *) echo "varies $1 cannot be traced" ;;
  esac
  printf 'watch %s\n' "${own[@]/#/$HOME/}" "${sites[@]/#//etc/}" "$HOME/.config/fish/fish_variables"
  # shellcheck disable=SC2068
  (cd && cat -- /dev/null ${own[@]}) | grep -avE '^\s*(#|$)' | sed -E 's/\$<//; s/= \(/=/; s/;|&&/\n/g' |
    grep -aqvE "^\s*(($plain)(\s$text*)?|\w+=$text*|$guard|)\s*$" &&
    echo "varies the start-up files of $1 cannot be traced"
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
