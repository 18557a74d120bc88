#!/bin/bash
#SBATCH --ntasks=3 --mem-per-cpu=100M -N 1
for word in $(cat data/input.txt); do
    srun --exact -n 1 echo "step $word" &
done
wait
echo all done
