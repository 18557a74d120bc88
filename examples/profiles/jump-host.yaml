# A site behind a gateway, which wants a QoS, and has Apptainer only on its compute nodes.
version: 1
name: institute
host: login.hpc.example.org
jump: gateway.example.org
build_on: compute
container_runtime: apptainer
scratch: /local/$USER
setup:
  - module load slurm
defaults:
  qos: normal
