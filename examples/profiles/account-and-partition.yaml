# A site that turns a job down unless it names an account and a partition.
# After `jsub init --from`, give your own: jsub config set defaults.account NAME
version: 1
name: campus
host: login.example.edu
dataset_dir: /shared/datasets
defaults:
  account: students
  partition: batch
