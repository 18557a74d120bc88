entrypoint: mpiexec python pi.py

environment:
  name: mpi
  dependencies: [python=3.12, mpich, mpi4py]

job:
  name: pi
  launcher: none   # mpiexec starts the ranks
  general: [nodes=2, ntasks-per-node=2, time=5]
