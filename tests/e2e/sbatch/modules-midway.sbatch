#!/bin/bash
#SBATCH -t 5
echo "before: $CC"
module load gcc/12
echo "during: $CC"
module unload gcc
echo "after: $CC"
