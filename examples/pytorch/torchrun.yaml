# The same training, started by torchrun: `jsub submit torchrun.yaml -f`.
entrypoint:
  - torchrun --nnodes ${SLURM_NNODES} --node-rank ${SLURM_NODEID} --nproc-per-node 2
  - --master-addr ${MASTER_ADDR} --master-port ${MASTER_PORT} train.py
  - --data ${JSUB_DATASET_FASHION_MNIST}
  - --checkpoint ${JSUB_USERDIR}/fashion/model.pt

environment:
  file: environment.yml

job:
  name: fashion-torchrun
  launcher: node
  general: [nodes=2, cpus-per-task=2, mem=4G, time=15]
  env: [OMP_NUM_THREADS=1]

datasets: [fashion-mnist]
