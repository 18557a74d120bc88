"""What `ps` costs with a long history, and with a huge sweep."""

import json
import shutil
from pathlib import Path

from .bench import in_turn, report
from .sweeps import ended_sweep


def long_history(bench):
    lab = bench.lab
    job = lab.submit("entrypoint: date")
    bench.await_empty_queue()
    for i in range(5_000):
        run = lab.root / f"runs/20200101-000000-{i:010}"
        shutil.copytree(Path(job["workdir"]).with_name("state"), run / "state")
        (run / "state/id").write_text(f"{1_000_000 + i}\n")
        (lab.root / "recent" / run.name).touch()
    bench.settle()
    for _ in range(3):
        lab.submit(None, "-s", "hold")
    report("The first ps -a, with 5,000 past runs", bench.jsub("ps", "-a"))
    assert len(lab.own_jobs()) == 5_004
    ours, whole, squeue, bare = in_turn(11, lambda: bench.jsub("ps"), lambda: bench.jsub("ps", "-a"),
                                        lambda: bench.remote("bash -lc squeue"), lambda: bench.remote("squeue"))
    for work, seconds in [("ps, with 5,000 past runs", ours), ("ps -a", whole)]:
        report(work, seconds, ("squeue in a login shell", squeue), ("a bare squeue", bare))


def many_live_jobs(bench):
    lab = bench.lab
    job = lab.submit("entrypoint: date", "-s", "hold")
    runs = [lab.root / f"runs/20200101-000000-{i:010}" for i in range(2_000)]
    for run in runs:
        shutil.copytree(Path(job["workdir"]).with_name("state"), run / "state")
        (lab.root / "recent" / run.name).touch()
    bench.settle()
    bench.remote(f"for run in {lab.root}/runs/2020*; do "
                 "sbatch --parsable --hold --chdir $run --wrap true >$run/state/id; done")
    assert len(lab.json("ps")) == 2_001
    ours, squeue = in_turn(5, lambda: bench.jsub("ps"), lambda: bench.remote("bash -lc squeue"))
    report("ps, with 2,000 waiting jobs", ours, ("squeue in a login shell", squeue))
    lab.jsub("cancel", "--all")


def measure_json(bench, job, work, state):
    output = bench.lab.folder / "cells.json"
    for turn in ["", " again"]:
        with open(output, "wb") as file:
            seconds, memory = bench.with_peak_memory("ps", job["id"], "--json", stdout=file)
        report(work + turn, seconds)
        print("  peak memory", memory)
    assert [cell["state"] for cell in json.loads(output.read_text())] == [state] * 100_000


def huge_sweep(bench):
    job = bench.lab.submit("entrypoint: echo $n", "--sweep", "n=1..100000", "--pack", "100", "-s", "hold")
    measure_json(bench, job, "ps ID --json, 100,000 waiting cells", "PENDING")
    bench.lab.jsub("cancel", job["id"])
    measure_json(bench, ended_sweep(bench, "echo $n", 100_000), "ps ID --json, 100,000 ended cells", "COMPLETED")
