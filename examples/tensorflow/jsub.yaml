entrypoint: python train.py ${JSUB_DATASET_FASHION_MNIST}

environment:
  name: tensorflow
  dependencies: [python=3.12, tensorflow-cpu]

job:
  name: fashion-tf
  general: [nodes=2, ntasks-per-node=1, mem=4G, time=15]
  env: [TF_CPP_MIN_LOG_LEVEL=2]

datasets: [fashion-mnist]
