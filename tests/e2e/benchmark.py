"""Runs jsub and its baselines in turn, and prints medians and ratios. Start it with scripts/benchmark."""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks import cloud, files, functions, inner_loop, limits, listing, logs, metrics, models
from benchmarks.bench import Bench
from benchmarks.submits import Submits
from harness import Cluster, SlurmLab
from relay import Relay

PARTS = {
    "start": lambda bench: Submits(bench).start_up(),
    "loop": inner_loop.inner_loop,
    "submit": lambda bench: Submits(bench).small_project(),
    "large": lambda bench: Submits(bench).large_project(),
    "sweep": lambda bench: Submits(bench).sweep(),
    "map": functions.large_map,
    "limit": limits.over_the_limit,
    "ps": listing.long_history,
    "live": listing.many_live_jobs,
    "cells": listing.huge_sweep,
    "follow": logs.new_lines,
    "idle": logs.idle_following,
    "logs": logs.many_logs,
    "results": files.many_cells,
    "metrics": metrics.many_cells,
    "long-log": metrics.long_log,
    "files": files.many_files,
    "bulk": files.large_file,
    "model": models.large_model,
    "cloud": cloud.submits,
}


def main():
    if unknown := set(sys.argv[1:]) - PARTS.keys():
        sys.exit(f"There is no part {', '.join(sorted(unknown))}. The parts are: {' '.join(PARTS)}")
    with tempfile.TemporaryDirectory(prefix="jsub-bench-", dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        with Cluster(Path(folder, "cluster"), accounting=True) as cluster:
            # Each part has a new user, so that its figures do not depend on the parts before it.
            for part in sys.argv[1:] or PARTS:
                cluster.control("forget")
                with Relay(cluster.port, round_trip=0.040, bits_per_second=100e6) as relay:
                    with SlurmLab(folder, cluster) as lab:
                        lab.timeout = 1800
                        PARTS[part](Bench(lab, relay))


if __name__ == "__main__":
    main()
