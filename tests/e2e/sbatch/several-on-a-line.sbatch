#!/usr/bin/env bash
#SBATCH -N1 -n 2 --mem-per-cpu 300M --time=5 -q short
#SBATCH --gres gpu:v100:1 --nice=5
echo "GPU $CUDA_VISIBLE_DEVICES, $SLURM_NTASKS tasks"
