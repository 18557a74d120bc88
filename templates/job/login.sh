# shellcheck shell=bash
# A job inherits the login's variables. These keep them from redirecting what jsub has built or frozen.

# Whether PYTHONPATH's folder $1 has a module that folder $2 of the project has too.
jsub_has_same_module() {
  local path
  for path in "$2"/*.py "$2"/*/__init__.py; do
    [[ -e $path && -e $1/${path#"$2"/} ]] && return
  done
  return 1
}

# The rest of PYTHONPATH may be needed, so another copy of the project only moves behind this one.
jsub_prefer_frozen_modules() {
  local entry own folders=() entries
  IFS=: read -ra entries <<<"$PYTHONPATH"
  for entry in "${entries[@]}"; do
    for own in "$JSUB_WORKDIR" "$JSUB_WORKDIR"/{src,lib,python}; do
      if [[ $entry == /* ]] && jsub_has_same_module "$entry" "$own"; then folders+=("$own"); fi
    done
    folders+=("$entry")
  done
  PYTHONPATH=$(IFS=: && echo "${folders[*]}")
}

# Runs before anything of the profile's or the job file's, which may set these again.
jsub_shed_login_settings() {
  local build=''
  unset CDPATH
  read -r build 2>/dev/null <"$JSUB_RUN/env"
  if [[ $build == */envs/*.build-* ]]; then
    unset PYTHON{PATH,HOME,USERBASE,NOUSERSITE,SAFEPATH} PIP_{TARGET,PREFIX,USER} VIRTUAL_ENV R_LIBS{,_USER,_SITE} PERL5LIB BASH_ENV
  elif [[ -n $PYTHONPATH ]]; then
    jsub_prefer_frozen_modules
  fi
}

# Where Slurm is itself a module, `module purge` takes it away.
jsub_remember_slurm() {
  local srun
  hash srun 2>/dev/null && srun=${BASH_CMDS[srun]} && jsub_slurm_folder=${srun%/*} jsub_slurm_conf=$SLURM_CONF
}

jsub_restore_slurm() {
  [[ -n $jsub_slurm_folder ]] || return 0
  [[ -z $jsub_slurm_conf ]] || export SLURM_CONF=${SLURM_CONF:-$jsub_slurm_conf}
  hash srun 2>/dev/null || PATH+=:$jsub_slurm_folder
}
