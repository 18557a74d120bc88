#!/usr/bin/tcsh -f
#SBATCH --ntasks=2
setenv GREETING hello
foreach word (`cat data/input.txt`)
  echo $GREETING $word
end
