#!/bin/bash
#SBATCH -o logs/out.%j
#SBATCH -e logs/err.%j
#SBATCH --mail-type=END,FAIL
#SBATCH --mail-user=alice@example.edu
echo result
echo complaint >&2
