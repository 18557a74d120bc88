name: fashion
channels: [conda-forge]
dependencies:
  - python=3.12
  - pytorch-cpu   # on GPUs: pytorch-gpu, and `gpus-per-node` in the job file
  - numpy
