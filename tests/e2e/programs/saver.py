"""Saves at Ctrl-C or TERM, once the file `slow disk` exists, and counts the signals. Only the first rank saves."""

import os
import signal
import sys
import time
from pathlib import Path

# As `timeout` does.
if "own" in sys.argv:
    os.setpgrp()
signals = []
signal.signal(signal.SIGTERM if "TERM" in sys.argv else signal.SIGINT, lambda *_: signals.append(1))
print("up\n", end="", flush=True)
while not signals:
    time.sleep(0.05)
if os.environ.get("RANK", "0") != "0":
    sys.exit(130)
print("saving", flush=True)
# A second signal, or the end of another rank, must have had time to arrive.
time.sleep(2.5 if "slowly" in sys.argv else 0.5)
while not (Path.home() / "slow disk").exists():
    time.sleep(0.05)
(Path.home() / "saved").write_text(str(len(signals)))
sys.exit(9)
