#!/bin/bash
#SBATCH --time=5
##SBATCH --nodes=2
# SBATCH --mem=64G
  #SBATCH --partition=gpu
#sbatch --gres=gpu:4
echo "$SLURM_JOB_PARTITION"
#SBATCH --cpus-per-task=8
echo "${SLURM_CPUS_PER_TASK:-unset}"
