#!/bin/bash
#SBATCH --time=5
#SBATCH -t 7
#SBATCH --part=gpu
#SBATCH --cpus-per-t=3
#SBATCH --no-requeue
echo "$SLURM_JOB_PARTITION $SLURM_CPUS_PER_TASK"
