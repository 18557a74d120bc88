#!/bin/bash
#SBATCH -t 5
eval "$(~/miniconda3/bin/conda shell.bash hook)"
conda activate mine
tool
conda deactivate
type tool >/dev/null 2>&1 || echo gone
