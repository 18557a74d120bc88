# shellcheck shell=bash
# A host's CPUs and GPUs. A job claims a GPU by locking a folder that every user can read. The lock is released when
# the job's last process ends.

# nproc would otherwise answer with OpenMP's limits.
count_cpus() (
  unset OMP_NUM_THREADS OMP_THREAD_LIMIT
  nproc
)

# Sets `gpus` to lines of INDEX UUID MEMORY NAME, for those that this shell may use. The emptiest come first.
list_gpus() {
  local index uuid memory name
  gpus=()
  while IFS=', ' read -r index uuid memory name; do
    [[ $index =~ ^[0-9]+$ ]] || continue
    if [[ -z $CUDA_VISIBLE_DEVICES || ,$CUDA_VISIBLE_DEVICES, == *,@("$index"|"$uuid"),* ]]; then
      gpus+=("$index $uuid ${memory//[!0-9]/} $name")
    fi
  done < <(
    timeout 30 nvidia-smi --query-gpu=index,uuid,memory.used,name --format=csv,noheader,nounits 2>/dev/null |
      sort -s -t , -k 3,3n
  )
}

release_gpus() {
  local fd
  for fd in "${claimed[@]}"; do exec {fd}<&-; done
  claimed=()
}

# Adds up to $1 free GPUs to `claimed`, which has a descriptor by index. Succeeds if it got as many.
claim_gpus() {
  local line index uuid folder fd
  for line in "${gpus[@]}"; do
    ((${#claimed[@]} < $1)) || break
    read -r index uuid _ <<<"$line"
    folder=/tmp/jsub-${uuid//[!A-Za-z0-9-]/}
    [[ -d $folder ]] || mkdir -m 755 -- "$folder"
    [[ -d $folder ]] && exec {fd}<"$folder" || continue
    if flock --nonblock "$fd"; then claimed[index]=$fd; else exec {fd}<&-; fi
  done
  ((${#claimed[@]} >= $1))
}
