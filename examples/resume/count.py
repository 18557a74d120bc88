"""Works through its steps, saves a checkpoint when the signal comes, and goes on from there the next time."""

import signal
import threading
import time
from pathlib import Path

STEPS = 70
CHECKPOINT = Path("checkpoint.txt")


def main() -> None:
    time_is_up = threading.Event()
    signal.signal(signal.SIGUSR1, lambda *_: time_is_up.set())

    step = int(CHECKPOINT.read_text()) if CHECKPOINT.exists() else 0
    print(f"starting at step {step}")
    while step < STEPS and not time_is_up.is_set():
        time.sleep(0.5)
        step += 1
    CHECKPOINT.write_text(str(step))
    print("finished" if step == STEPS else f"saved step {step}")


if __name__ == "__main__":
    main()
