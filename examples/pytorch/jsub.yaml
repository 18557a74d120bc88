# Data-parallel training with one process per task. Fetch the result with `jsub download fashion/model.pt`.
entrypoint:
  - python train.py
  - --data ${JSUB_DATASET_FASHION_MNIST}
  - --checkpoint ${JSUB_USERDIR}/fashion/model.pt

environment:
  file: environment.yml

job:
  name: fashion
  general: [nodes=2, ntasks-per-node=2, mem=4G, time=15]
  env: [OMP_NUM_THREADS=1]

datasets: [fashion-mnist]
