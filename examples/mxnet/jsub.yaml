# MXNet is retired, and has no package where jsub is tested. The tests only render this job; it has never been run.
entrypoint: python train.py ${JSUB_DATASET_FASHION_MNIST}

environment:
  name: mxnet
  dependencies: [python=3.8, numpy<1.24, pip: [mxnet==1.9.1]]

job:
  name: fashion-mxnet
  general: [cpus-per-task=4, mem=4G, time=15]

datasets: [fashion-mnist]
