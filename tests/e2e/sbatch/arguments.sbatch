#!/bin/bash
#SBATCH --mem-per-gpu=1G --gpus-per-task=1 --ntasks=2 --nodes=1
epochs=${1:-10}
echo "$epochs epochs, $# arguments"
