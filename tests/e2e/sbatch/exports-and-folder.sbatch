#!/bin/bash
#SBATCH --chdir=data
#SBATCH --export=ALL,MODE=fast
#SBATCH --begin=now
echo "$MODE"
cat input.txt
