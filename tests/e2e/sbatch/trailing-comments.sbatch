#!/bin/bash
# Written from the site's template.
#SBATCH --job-name="two words"    # shown in squeue
#SBATCH --time=10:00		# ten minutes, --nodes=2 is too many
#SBATCH --mem=1G#no space
#SBATCH --comment='issue #4: "why"'

echo "$SLURM_JOB_NAME"   # the name
echo 'a # is no comment here'
