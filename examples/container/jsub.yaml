entrypoint: count-labels ${JSUB_DATASET_FASHION_MNIST}/t10k-labels-idx1-ubyte.gz

environment:
  container: image.def   # built once; docker://busybox:1.36 would be pulled as it is

job:
  name: count
  general: [time=5]

datasets: [fashion-mnist]
