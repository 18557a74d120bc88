#!/bin/bash
#SBATCH --exclude=node1
set -euo pipefail
echo first
sh -c 'exit 3'
echo never
