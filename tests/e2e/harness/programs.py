"""Programs for jobs to run, and ways to read what they did."""

import re

from .support import until

# In a job of one minute, this grace brings the signal about 17 seconds into each attempt. jsub sends it by the clock,
# so a test cannot hold it back until its program is ready; it can only leave ample time to start on a busy machine.
GRACE = 40

# It saves when the signal comes, and finishes in its next attempt.
RESUMABLE = """
    import os, signal, sys, time
    name = "saved" + os.environ.get("RANK", "")
    if os.path.exists(name):
        os.write(1, b"finished\\n")
        sys.exit()
    signals = []
    signal.signal(signal.SIGUSR1, lambda *_: signals.append(1))
    while not signals:
        time.sleep(0.05)
    time.sleep(1)
    os.write(1, f"signals {len(signals)}\\n".encode())
    open(name, "w")
    sys.exit(3)
    """


def lines_of(lab, job, status=0):
    log = lab.jsub("logs", "-f", job["id"], status=status).stdout
    return [line for line in log.splitlines() if line and not re.match("s(run|lurmstepd)|jsub:|===", line)]


def sampled(lab, job, count, ready=lambda node: True):
    return until(lambda: (nodes := lab.json("stats", job["id"])["nodes"])[count - 1:] and all(map(ready, nodes))
                 and nodes, "samples")
