# shellcheck shell=bash
# Finds conda and its environments. Inputs: in_conda, in_env_name, in_env_hash, in_env_lookup.

# Sets `conda` to micromamba, mamba or conda.
find_conda() {
  local places=("$in_conda" "$in_conda"/{bin/,condabin/,}{micromamba,mamba,conda})
  if [[ -z $in_conda ]]; then
    for conda in micromamba mamba conda; do conda=$(type -P "$conda") && return; done
    places=("$MAMBA_EXE" "$CONDA_EXE" {"$in_root",~/.local,~}/bin/micromamba
      {~/.Miniconda3,~/{miniforge3,mambaforge,miniconda3,anaconda3},/opt/conda}/bin/{mamba,conda})
  fi
  for conda in "${places[@]}"; do [[ -f $conda && -x $conda ]] && return; done
  conda=''
  return 1
}

# Sets `env_folders` to where conda looks for a name, in its order.
find_env_folders() {
  local list='"envs[_ ]dir[a-z]*": *\[([^]]*)\]' item='"([^"]*)"(.*)' rest
  IFS=: read -ra env_folders <<<"${CONDA_ENVS_PATH:-$CONDA_ENVS_DIRS}"
  if find_conda && [[ $("$conda" info --json 2>/dev/null) =~ $list ]]; then
    rest=${BASH_REMATCH[1]}
    while [[ $rest =~ $item ]]; do env_folders+=("${BASH_REMATCH[1]}") rest=${BASH_REMATCH[2]}; done
  fi
  env_folders+=(~/.conda/envs ${conda:+"${conda%/*/*}/envs"})
}

# Sets `prefix` to the environment that is called $1: jsub's own, or else conda's.
find_environment() {
  local candidates=("$1") conda env_folders
  if [[ $1 != /* ]]; then
    prefix=$(readlink -e -- "$in_root/envs/names/$1") && [[ -e $prefix/.jsub-ready ]] && return
    find_env_folders
    candidates=("${env_folders[@]/%//}")
    candidates=("${candidates[@]/%/"$1"}")
    [[ $1 == base ]] && candidates=("${conda%/*/*}" "$MAMBA_ROOT_PREFIX")
  fi
  for prefix in "${candidates[@]}"; do [[ -d $prefix/conda-meta ]] && return; done
  prefix=''
  return 1
}

list_environment_names() {
  local folder path conda env_folders
  find_env_folders
  for folder in "$in_root/envs/names" "${env_folders[@]}"; do
    for path in "$folder"/*/conda-meta; do path=${path%/*} && fields "${path##*/}"; done
  done
}

# Sets `prefix` for the job's environment, if it has one. Fails, after saying why, if that is not there yet.
resolve_environment() {
  [[ -n $in_env_lookup ]] && find_environment "$in_env_name" && return
  if [[ -z $in_env_hash ]]; then
    [[ -z $in_env_lookup ]] && return
    section missing_environment
    list_environment_names
    return 1
  fi

  prefix=$in_root/envs/$in_env_hash
  if [[ ! -e $prefix/.jsub-ready ]]; then
    section unbuilt
    return 1
  fi
  local name=$in_root/envs/names/$in_env_name
  [[ -z $in_env_name || $name -ef $prefix ]] && return
  mkdir -p -- "${name%/*}" && ln -sT -- "../$in_env_hash" "$name.$in_token" && mv -fT -- "$name.$in_token" "$name" || cannot_write "$name"
}
