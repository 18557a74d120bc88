#!/bin/bash
#SBATCH -J short
#SBATCH -N 2
#SBATCH -n4
#SBATCH -c 2
#SBATCH -t 1-00
#SBATCH -p gpu
#SBATCH -A lab
srun printenv SLURM_PROCID
