# `jsub submit -f` sends this folder, queues the job, and follows its log.
entrypoint:
  - {{command}}

{{environment}}

job:
  general:              # any sbatch option; `jsub nodes` shows what the cluster has
    - time=1:00:00
    - nodes=1
    - ntasks-per-node=1 # one for each GPU; with several, each gets RANK, WORLD_SIZE and MASTER_ADDR
    - gres=gpu:1
    - cpus-per-task=4
    - mem=16G
  # env: [WANDB_API_KEY]  # a secret, taken from your shell
