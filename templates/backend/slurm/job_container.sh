# shellcheck shell=bash
# A daemon's containers would run outside the job's allocation, so only Apptainer is used.

jsub_use_engine() {
  jsub_die "this job's image was made for Docker or Podman, which jsub does not run under Slurm"
}

jsub_exec_engine() {
  jsub_use_engine
}
