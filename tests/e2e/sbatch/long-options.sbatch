#!/bin/bash
#SBATCH --job-name=long
#SBATCH --partition=gpu
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=4
#SBATCH --mem=2G
#SBATCH --time=01:30:00

echo "$SLURM_JOB_NAME has $SLURM_CPUS_PER_TASK CPUs"
wc -l data/input.txt
