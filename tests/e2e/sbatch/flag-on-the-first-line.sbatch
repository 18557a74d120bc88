#!/bin/bash -e
#SBATCH -w node2 --exclusive
echo "$SLURM_CPUS_ON_NODE CPUs"
test -e absent
echo never
