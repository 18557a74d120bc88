"""`jsub results` gives what the jobs have written, and only that."""

import csv
import io
import os
import random
import shutil
import statistics
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import copy_example, until
from relay import Relay

WAITS = "until test -e ~/go; do sleep 0.1; done"


def metrics(lab, *arguments):
    return [row["metrics"] for row in lab.json("results", *arguments)]


@pytest.mark.slow
def test_a_second_laptop_finds_the_best_cell_shows_it_and_reruns_it_with_five_seeds(lab):
    copy_example("sweep", lab.project)
    lab.run(None, "--download", "--note", "coarse")
    (folder,) = lab.project.glob("jsub-results/[0-9]*")
    cells = list(csv.DictReader((folder / "jsub-cells.csv").open()))
    written = {cell["id"]: lab.jsub("cat", "-j", cell["id"], "loss.json").stdout for cell in cells}
    losses = {id: float(text.split()[-1].rstrip("}")) for id, text in written.items()}
    assert [row["loss"] for row in metrics(lab)] == [round(loss, 4) for loss in losses.values()]

    other = lab.folder / "other"
    shutil.copytree(lab.folder / "laptop/.config", other / ".config")
    shutil.rmtree(lab.project)
    lab.env["HOME"], lab.project = str(other), other
    best = lab.jsub("results", "--sort", "loss").stdout.splitlines()[1].split()[0]
    (cell,) = [cell for cell in cells if cell["id"] == min(losses, key=losses.get)]
    assert best == cell["id"]
    shown = lab.jsub("show", best).stdout
    assert all(text in shown
               for text in ["coarse", "descend.py --lr", f"lr={cell['lr']} seed={cell['seed']}", "time=5"])
    lab.jsub("rerun", best, "--sweep", "seed=1..5", "-f")

    rows = lab.json("results", "--from", "loss.json")
    assert [row["values"] for row in rows] == [{"lr": cell["lr"], "seed": str(seed)} for seed in range(1, 6)]
    values = [row["metrics"]["loss"] for row in rows]
    assert values[int(cell["seed"]) - 1] == losses[best]
    assert metrics(lab, "--from", "loss.json", "--mean-over", "seed", "--metric", "loss") == [{"loss": pytest.approx(
        {"mean": statistics.mean(values), "deviation": statistics.stdev(values), "count": 5})}]
    assert [row["id"] for row in lab.json("results", best.split("_")[0])] == list(losses)


def test_a_file_that_was_sent_with_the_project_is_no_result(local_lab):
    lab = local_lab
    lab.write({"results.json": '{"acc": 1}', "old/metrics.csv": "f1\n1\n"})
    job = lab.submit("""entrypoint: "test $n = a || echo '{\\"acc\\": 2}' >results.json\"""", "--sweep", "n=a,b")
    lab.jsub("wait")
    assert metrics(lab) == [{"acc": None}, {"acc": 2}]
    # On Lustre, times have whole seconds.
    for path in Path(job["workdir"]).parent.rglob("*"):
        os.utime(path, (1e9, 1e9), follow_symlinks=False)
    assert metrics(lab) == [{"acc": None}, {"acc": 2}]
    lab.jsub("clean", "--yes")
    assert lab.run("entrypoint: cat $JSUB_AFTER_WORKDIR/0/old/metrics.csv", "--after", "1") == "f1\n1\n"
    assert metrics(lab, "1") == [{"acc": None}, {"acc": 2}]


@pytest.mark.slow
def test_only_what_is_new_crosses_the_wire(host_lab):
    lab, noise = host_lab, random.Random(1)
    with Relay(lab.cluster.port) as relay:
        lab.route_through(relay)
        job = lab.submit(f"entrypoint: echo up; {WAITS}")
        lab.wait_for_output(job, "up")
        table, log = Path(job["workdir"], "metrics.csv"), Path(job["log"])
        table.write_text("step,loss\n" + "".join(f"{step},{noise.random()}\n" for step in range(50_000)))
        log.write_text("".join(f"acc={noise.random()}\n" for _ in range(50_000)))

        def fetch():
            relay.allowance = {"up": None, "down": 1 << 40}
            (row,) = lab.json("results", "--metric", "loss,acc")
            return row["metrics"], row["remarks"], (1 << 40) - relay.allowance["down"]

        assert fetch()[2] > 800_000
        with table.open("a") as rows, log.open("a") as lines:
            rows.write("50000,7\n50001,8")
            lines.write("acc=5\n")
        values, remarks, size = fetch()
        assert (values, remarks) == ({"loss": 7, "acc": 5}, ["metrics.csv ends in a half-written line"]) and size < 9000
        with table.open("a") as rows:
            rows.write("5\n")
        assert fetch()[:2] == ({"loss": 85, "acc": 5}, [])
        table.write_text(table.read_text().replace("\n25000,0.", "\n25000,99") + "50002,1\n")
        assert metrics(lab, "--metric", "loss", "--best", "max")[0]["loss"] > 99
        # Lightning writes its file anew when it gets another column.
        table.write_text("f1,step,loss\n" + "".join(f"1,{step},{-noise.random()}\n" for step in range(60_000)))
        assert metrics(lab, "--metric", "loss", "--best", "max")[0]["loss"] < 0
        lab.jsub("cancel", job["id"])


@pytest.mark.slow
def test_a_long_log_beside_files_is_read_only_where_the_table_has_a_gap(local_lab):
    lab = local_lab
    lab.write({"m.csv": "f1\n1\n"})
    lab.run("entrypoint: cp m.csv metrics.csv; echo acc=2 f1=3; seq 100000")
    assert metrics(lab) == [{"f1": 1}]
    assert metrics(lab, "--metric", "acc", "--metric", "f1") == [{"acc": 2, "f1": 1}]
    assert "Did you mean 'acc'?" in lab.jsub("results", "--sort", "ac", status=1).stderr


@pytest.mark.slow
def test_the_files_of_a_shared_folder_count_only_for_the_cell_that_is_named(local_lab):
    lab = local_lab
    lab.run("""entrypoint: 'mkdir "é $n"; """
            """printf "f1\\n$JSUB_CELL\\n" | tee "é $n/metrics.csv" >metrics.csv; echo acc=1'\n"""
            "job: {workdir: shared}", "--sweep", "n=*,b", "--pack", "2")
    assert metrics(lab) == [{"acc": 1}, {"acc": 1}] and "share a work folder" in lab.jsub("results").stderr
    assert metrics(lab, "--from", "é ${n}/*.csv") == [{"f1": 0}, {"f1": 1}]
    assert "not in that" in lab.jsub("results", "--from", "../*", status=2).stderr


@pytest.mark.slow
def test_a_sweep_counts_with_its_reruns_and_a_pipeline_with_all_its_jobs(local_lab):
    lab = local_lab
    lab.run("entrypoint: test $n = 1 -o -e ~/fixed && echo acc=$n || { echo acc=9; false; }", "--sweep", "n=0..2",
            status=1)
    lab.remote_write({"fixed": ""})
    lab.jsub("rerun", "--failed", "-f")
    for id in "12":
        assert lab.calls("results", id) == 1
        assert [(row["id"], row["metrics"]["acc"]) for row in lab.json("results", id)] == [("2_0", 0), ("1_1", 1),
                                                                                           ("2_2", 2)]
    assert metrics(lab, "1_0") == [{"acc": 9}]
    lab.run("jobs: {fit: {entrypoint: echo loss=1}, judge: {entrypoint: echo acc=2, after: fit}}")
    rows = list(csv.DictReader(io.StringIO(lab.jsub("results", "--csv").stdout)))
    assert [(row["name"], row["loss"], row["acc"]) for row in rows] == [("fit", "1", ""), ("judge", "", "2")]


@pytest.mark.slow
def test_a_plot_stays_live_on_a_terminal_and_becomes_a_figure(local_lab):
    lab = local_lab
    lab.submit(f"entrypoint: echo epoch 1 loss=$n; {WAITS}; echo epoch 9 loss=0.$n", "--sweep", "n=1,2", "--pack", "2")
    terminal = lab.terminal("results", "--plot", "loss", "--watch", env={"TERM": "xterm"})
    until(lambda: any("n=2  2, running" in row for row in terminal.screen()))
    lab.remote_write({"go": ""})
    until(lambda: any(row.endswith("n=2  0.2") for row in terminal.screen()))
    screen = terminal.screen()
    assert screen[0] == "loss" and sum("⠀" < max(row, default="") <= "⣿" for row in screen) > 10
    terminal.type("\x03")
    terminal.finish(status=130)

    lab.jsub("results", "--plot", "loss", "-o", "curves.svg")
    texts = [node.text for node in ElementTree.parse(lab.project / "curves.svg").iter()]
    assert {"epoch", "loss", "1_0 n=1 (0.1)", "1_1 n=2 (0.2)"} <= set(texts)


@pytest.mark.slow
def test_a_mean_takes_each_seed_once_and_only_cells_that_ran_the_same(local_lab):
    lab = local_lab
    lab.write({"other.yaml": "entrypoint: echo acc=$seed\njob: {setup: [export A=1]}"})
    lab.run("entrypoint: echo acc=$seed", "--sweep", "seed=1,2")
    lab.run(None, "--sweep", "seed=2,6", "-s", "time=5")
    lab.run(None, "other.yaml", "--sweep", "seed=9")
    rows = lab.json("results", "1", "2", "3", "--mean-over", "seed")
    assert [(row["cells"], row["metrics"]["acc"]["mean"]) for row in rows] == [(["1_0", "2_0", "2_1"], 3), (["3_0"], 9)]
