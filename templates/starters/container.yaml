# `jsub submit -f` sends this folder, queues the job, and follows its log.
entrypoint:
  - {{command}}

environment:
  container: docker://python:3.12-slim   # pulled once; or a .sif, or a recipe to build
  # binds: [/project:/project]           # your work, user and dataset folders are bound anyway

job:
  general:              # any sbatch option; `jsub nodes` shows what the cluster has
    - time=1:00:00
    # - gres=gpu:1
