#!/bin/bash
#SBATCH --array=1-3%2
#SBATCH --output=logs/%x_%A_%a.out
#SBATCH --job-name=each-line
line=$(sed -n "${SLURM_ARRAY_TASK_ID}p" data/input.txt)
echo "task $SLURM_ARRAY_TASK_ID reads $line"
