#!/bin/bash -l
#SBATCH -t 5
module purge
module load gcc/12 cuda/12.1
echo "$CC $CUDA_HOME"
