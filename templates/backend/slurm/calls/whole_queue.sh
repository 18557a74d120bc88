# shellcheck shell=bash
# Reports everyone's jobs.
# Requires: backend/queue
# Inputs: queue_format
# Sections: queue clock:number

main() {
  need_scheduler squeue
  section clock
  printf '%(%s)T' -1
  section queue
  slurm_ask squeue --noheader --Format="$in_queue_format" || fail_without_answer
}
