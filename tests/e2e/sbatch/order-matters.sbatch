#!/bin/bash
#SBATCH -t 5
export CC=icc
module load gcc/12
mkdir data 2>/dev/null
ulimit -n 99999999 2>/dev/null
echo "$CC"
