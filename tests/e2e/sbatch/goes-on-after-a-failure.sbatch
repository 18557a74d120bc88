#!/bin/bash
#SBATCH --constraint=gpu_40gb
grep -c absent data/input.txt
echo "status $?"
false | cat
echo "pipe $?"
