"""Greets from each task, and leaves a file in the user folder."""

import argparse
import os
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--name", default="world")
    name = parser.parse_args().name

    task, tasks = int(os.environ["SLURM_PROCID"]), os.environ["SLURM_NTASKS"]
    print(f"Hello, {name}, from task {task} of {tasks} on {os.environ['SLURMD_NODENAME']}\n", end="")
    if task == 0:
        Path(os.environ["JSUB_USERDIR"], "greeting.txt").write_text(f"Hello, {name}\n")


if __name__ == "__main__":
    main()
