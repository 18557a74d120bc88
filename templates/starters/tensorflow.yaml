# `jsub submit -f` sends this folder, queues the job, and follows its log.
entrypoint:
  - {{command}}

{{environment}}

job:
  general:              # any sbatch option; `jsub nodes` shows what the cluster has
    - time=1:00:00
    - nodes=1           # with several, SlurmClusterResolver finds the workers
    - ntasks-per-node=1
    - gres=gpu:1
    - cpus-per-task=4
    - mem=16G
