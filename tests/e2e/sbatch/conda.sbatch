#!/bin/bash
#SBATCH --gpus=1
#SBATCH --time=0:30:00
module load cuda/12.1
source ~/miniconda3/etc/profile.d/conda.sh
conda activate mine
export OMP_NUM_THREADS=2
tool
echo "$CONDA_DEFAULT_ENV $CUDA_HOME $OMP_NUM_THREADS"
