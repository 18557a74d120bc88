# A site whose GPUs have no types, so that a node's features say which it has. A job asks for `gres=gpu:1`, and
# `-s constraint=gpu_40gb` picks a larger one. `jsub nodes` lists the features.
version: 1
name: department
host: gpu.example.edu
cuda: "12.4"
defaults:
  partition: gpu
  constraint: gpu_12gb
