# `jsub submit -f` sends this folder, queues the job, and follows its log.
entrypoint:
  - {{command}}

{{environment}}

job:
  general:              # any sbatch option; `jsub nodes` shows what the cluster has
    - time=1:00:00
    # - cpus-per-task=4
    # - mem=8G
    # - gres=gpu:1
