#!/bin/bash
#SBATCH --time-min=60 --time=60
rate=0.1
cat >settings.yaml <<END
steps:
  - rate: $rate   # kept

	- tabbed
END
cat settings.yaml
python3 - <<'END'
import os
print("rate" in os.environ)
END
