#!/bin/sh
#SBATCH -t 5
cd $SLURM_SUBMIT_DIR
echo "one\ttwo"
sort data/input.txt
