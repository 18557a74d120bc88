# shellcheck shell=bash
# Records what a job uses on one node, in usage/CELL.NODE. After its heading, each line is a sample:
#   TIME CPU MEMORY PEAK [BUSY:MEMORY:PEAK]...
# Times are hundredths of a second, and memory is KiB, or MiB on a GPU. CPU and BUSY add up from the start, so any
# line can be dropped.

jsub_most_samples=240

jsub_clock() {
  read -r uptime _ </proc/uptime && uptime=$((10#${uptime/./}))
}

jsub_ask_gpus() {
  timeout -k 1 10 nvidia-smi --query-gpu=index,uuid,utilization.gpu,memory.used,memory.total,name \
    --format=csv,noheader,nounits
}

# Sets own_gpus to the job's indexes or UUIDs. Where cgroups hide the others, nvidia-smi numbers them afresh.
jsub_find_own_gpus() {
  local rows index uuid total name
  mapfile -t rows < <(jsub_ask_gpus)
  own_gpus=,$CUDA_VISIBLE_DEVICES,
  ((SLURM_GPUS_ON_NODE == 0)) || own_gpus=,${SLURM_STEP_GPUS:-${SLURM_JOB_GPUS:-$CUDA_VISIBLE_DEVICES}},
  for name in "${rows[@]}"; do
    IFS=', ' read -r index uuid _ <<<"$name"
    [[ $index == +([0-9]) ]] || continue
    if ((${#rows[@]} > SLURM_GPUS_ON_NODE)) && [[ $own_gpus != *,@("$index"|"$uuid"),* ]]; then
      continue
    fi
    IFS=, read -r _ _ _ _ total name <<<"$name"
    total=${total//[!0-9]/}
    heading+=("gpu $index ${total:-0} ${name# }")
    busy[index]=0
  done
}

# Adds each GPU's part to `sample`, after $1 hundredths of a second. A MIG slice has no figures of its own.
jsub_sample_gpus() {
  local index use memory parts=()
  for index in "${!busy[@]}"; do parts[index]=${busy[index]}:0:${gpu_peak[index]:-0}; done
  while IFS=, read -r index _ use memory _; do
    [[ $index == +([0-9]) && -n ${busy[index]} ]] || continue
    use=${use//[!0-9]/} memory=${memory//[!0-9]/}
    if [[ -n $use ]]; then
      ((busy[index] += use * $1 / 100))
    else
      use=-
    fi
    ((memory <= gpu_peak[index])) || gpu_peak[index]=$memory
    parts[index]=${use//[0-9]/}${busy[index]}:${memory:-0}:${gpu_peak[index]:-0}
  done < <(jsub_ask_gpus)
  sample+=" ${parts[*]}"
}

# Shared pages count once. Mapped files do not count, since the kernel can drop them.
# A process's own VmHWM shows a peak between two samples.
jsub_sample_processes() {
  local pid line lines value memory=0 cpu=0 now=()
  local -A has
  jsub_find_processes "$1"
  for pid in "${!jsub_top_of[@]}"; do
    ((now[jsub_top_of[pid]] += jsub_ticks_of[pid]))
    has=() lines=()
    mapfile -t lines <"/proc/$pid/status"
    mapfile -t -O "${#lines[@]}" lines <"/proc/$pid/smaps_rollup"
    for line in "${lines[@]}"; do [[ $line != @(Vm|Rss|Pss)* ]] || has[${line%%:*}]=${line//[!0-9]/}; done
    ((has[VmHWM] - has[RssFile] <= peak)) || peak=$((has[VmHWM] - has[RssFile]))
    value=$((has[Pss_Anon] + has[Pss_Shmem]))
    ((memory += value > 0 ? value : has[VmRSS] - has[RssFile]))
  done
  # A process that has just ended is not yet counted with its parent.
  for pid in "${!now[@]}"; do ((now[pid] <= ticks[pid])) || ticks[pid]=${now[pid]}; done
  for value in "${ticks[@]}"; do ((cpu += value)); done
  ((memory <= peak)) || peak=$memory
  sample+=" $cpu $memory $peak"
}

# Keeps half as many samples, evenly spread.
jsub_thin_samples() {
  local line kept=() next=0
  for line in "${samples[@]}"; do
    if ((${line%% *} >= next)) || [[ $line == "$sample" ]]; then
      kept+=("$line") next=$((${line%% *} + 2 * time / jsub_most_samples))
    fi
  done
  samples=("${kept[@]}")
  printf '%s\n' "${heading[@]}" "${samples[@]}" >"${file%/*}/.${file##*/}" && mv -f -- "${file%/*}/.${file##*/}" "$file"
}

# Samples into the current folder for as long as process $1 lives: each second at first, and at least every 15.
jsub_sample() {
  local file=./${JSUB_CELL:-job}.$SLURMD_NODENAME heading samples=() sample own_gpus
  local start uptime time=0 last peak=0 ticks=() busy=() gpu_peak=() left
  set +eu +o pipefail
  trap '' USR1 USR2 INT
  jsub_clock && start=$uptime
  left=${SLURM_MEM_PER_NODE:-$((SLURM_MEM_PER_CPU * SLURM_CPUS_ON_NODE + SLURM_MEM_PER_GPU * SLURM_GPUS_ON_NODE))}
  heading=("asked ${SLURM_CPUS_ON_NODE:-0} $left ${SLURM_NTASKS:-$SLURM_JOB_NUM_NODES}")
  echo "${heading[0]}" >"$file" || return
  if [[ -n $CUDA_VISIBLE_DEVICES ]]; then
    jsub_find_own_gpus
    printf '%s\n' "${heading[@]}" >"$file"
  fi
  while :; do
    for ((left = time < 42000 ? time / 3000 + 1 : 15; left > 0; left--)); do
      jsub_pause 1
      kill -0 "$1" || return
    done
    jsub_clock
    last=$time time=$((uptime - start))
    sample=$time
    jsub_sample_processes "$1"
    ((${#busy[@]} == 0)) || jsub_sample_gpus $((time - last))
    samples+=("$sample")
    if ((${#samples[@]} < jsub_most_samples)); then echo "$sample" >>"$file"; else jsub_thin_samples; fi
  done
}

# The sampler is detached and has none of the job's streams open, so nothing waits for it.
# An NFS client takes a detached process for a new login, and would ask again about each folder in its paths.
jsub_start_sampler() {
  (
    [[ -d $JSUB_RUN/usage ]] || mkdir -p -- "$JSUB_RUN/usage"
    cd -- "$JSUB_RUN/usage" || exit
    jsub_sample "$1" &
  ) </dev/null &>/dev/null
}
