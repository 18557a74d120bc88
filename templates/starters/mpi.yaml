# `jsub submit -f` sends this folder, queues the job, and follows its log.
entrypoint:
  - mpiexec {{command}}

{{environment}}

job:
  launcher: none        # mpiexec starts the ranks
  general:              # any sbatch option; `jsub nodes` shows what the cluster has
    - time=1:00:00
    - nodes=2
    - ntasks-per-node=2
  # module: [openmpi]   # to use the site's MPI instead
