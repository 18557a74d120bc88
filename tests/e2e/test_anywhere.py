"""What holds alike under Slurm, on a host with no scheduler, and on this machine."""

import os
import re
import signal
import subprocess
import urllib.request
from pathlib import Path

import pytest
from harness import tool, until
from test_resume import PROGRAM, lines_of
from test_stats import KNOWN_USE, sampled


def test_a_job_runs_frozen_code_and_is_fetched_compared_and_rerun(any_lab):
    lab = any_lab
    lab.write({"word": "old\n"})
    job = lab.submit("entrypoint: [cat word, echo $KEY >made]\njob: {env: KEY}", "-s", "hold", env={"KEY": "s3cret"})
    lab.write({"word": "new\n"})
    lab.wait_for_ps(job, state="PENDING", reason="JobHeldUser")
    assert lab.json("why")["command"] == f"jsub release {job['id']}"
    lab.jsub("release")
    assert lab.jsub("logs", "-f").stdout == "old\n" and "+new" in lab.jsub("diff", job["id"]).stdout
    lab.jsub("download", "-j", job["id"], "out")
    assert (lab.project / "out/made").read_text() == "s3cret\n"
    assert lab.jsub("rerun", "-f", env={"KEY": "x"}).stdout == "old\n"
    assert [(row["state"], row["exit_code"]) for row in lab.json("ps", "-a")[-2:]] == [("COMPLETED", 0)] * 2
    lab.jsub("clean", job["id"], "--yes")
    lab.jsub("upload", "word")
    assert lab.jsub("cat", "word").stdout == "new\n"


def test_ranks_know_each_other_and_the_first_failure_ends_all(any_lab):
    log = any_lab.run("""
        entrypoint: echo $RANK $LOCAL_RANK $SLURM_PROCID $WORLD_SIZE $SLURM_NTASKS $MASTER_ADDR:$MASTER_PORT
        job: {general: [nodes=1, ntasks=3]}
        """)
    (place,) = set(re.findall(r"\S+:\d+", log))
    assert sorted(log.splitlines()) == [f"{rank} {rank} {rank} 3 3 {place}" for rank in range(3)]
    any_lab.run("entrypoint: test $RANK = 1 && exit 7 || sleep 600", "-s", "ntasks=2", "-s", "nodes=1", status=7)
    log = any_lab.run("entrypoint: [echo once, srun -l -n 2 printenv SLURM_PROCID]", "-s", "ntasks=3", "-s", "nodes=1")
    assert sorted(log.splitlines()) == ["0: 0", "1: 1", "once"]


def test_a_failure_is_explained(any_lab):
    any_lab.write({"jsub.yaml": "entrypoint: python3 -c 'import sklearn'"})
    said = any_lab.jsub("submit", "-f", status=1).stderr
    assert "jsub add scikit-learn" in said and any_lab.json("why")["cause"] == "missing-import"
    any_lab.run("entrypoint: echo odd >&2; kill -KILL $BASHPID\njob: {general: error=err-%j}", status=137)
    assert "odd" in any_lab.jsub("logs").stderr and any_lab.json("ps")[-1]["state"] == "FAILED"


def test_a_cancelled_program_that_exits_0_is_cancelled_and_so_is_what_comes_after(any_lab):
    lab = any_lab
    job = lab.submit("entrypoint: trap 'echo saved; exit 0' TERM; echo up; sleep 600 & wait")
    after, after_any = [lab.submit("entrypoint: echo next", flag, job["id"]) for flag in ["--after", "--after-any"]]
    lab.wait_for_log(job, "up")
    lab.wait_for_ps(after, state="PENDING", reason="Dependency")
    lab.jsub("cancel", job["id"])
    assert "saved" in lab.jsub("logs", "-f", job["id"], status=None).stdout and lab.ps(job)["state"] == "CANCELLED"
    assert lab.jsub("logs", "-f", after_any["id"]).stdout == "next\n"
    lab.wait_for_ps(after, state="CANCELLED", started=None)


def test_a_pipeline_after_a_sweep(any_lab):
    lab = any_lab
    sweep = lab.submit("entrypoint: echo $n >made", "--sweep", "n=1..3", "-s", "hold")
    reader = lab.submit("entrypoint: cat $JSUB_AFTER_WORKDIR/*/made", "--after", sweep["id"])
    lab.jsub("release", sweep["id"])
    assert lab.jsub("logs", "-f", reader["id"]).stdout == "1\n2\n3\n"


def test_cells_fail_are_cancelled_and_are_rerun_alone(any_lab):
    lab = any_lab
    job = lab.submit("entrypoint: test -e ~/fixed || case $n in 0) echo up; sleep 600;; 1) exit 3;; esac",
                     "--sweep", "n=0..3", "--max-parallel", "1")["id"]
    until(lambda: "up" in lab.jsub("logs", f"{job}_0").stdout)
    assert [row["state"] for row in lab.json("ps", job)] == ["RUNNING", "PENDING", "PENDING", "PENDING"]
    lab.jsub("cancel", f"{job}_3")
    lab.jsub("cancel", f"{job}_0")
    lab.jsub("wait", job, status=3)
    assert [row["state"] for row in lab.json("ps", job)] == ["CANCELLED", "FAILED", "COMPLETED", "CANCELLED"]
    lab.remote_write({"fixed": ""})
    lab.jsub("rerun", job, "--failed", "-f")
    assert [row["values"]["n"] for row in lab.json("ps", lab.json("ps")[-1]["id"])] == ["0", "1", "3"]
    lab.run("entrypoint: exit $n", "--sweep", "n=0,4,0", "--pack", "2", status=4)
    assert lab.json("ps")[-1]["tasks"] == {"COMPLETED": 2, "FAILED": 1}


def test_an_environment_and_a_staged_dataset(any_lab, micromamba):
    lab = any_lab
    lab.remote_write({"data/a": "sample\n", ".local/bin/micromamba": open(micromamba, "rb").read()})
    (lab.home / ".local/bin/micromamba").chmod(0o755)
    lab.jsub("config", "set", "scratch", lab.remote_folder("scratch"))
    log = lab.run(f"""
        entrypoint: [tool, cat $JSUB_DATASET_D/a]
        environment: {{channels: '{lab.conda_channel({"tool=1": tool(1)})}', dependencies: tool}}
        datasets: [{{name: d, path: ~/data, stage: true}}]
        """)
    assert log.endswith("tool 1\nsample\n")


def test_stats_run_and_forward_reach_a_live_job(any_lab):
    lab = any_lab
    lab.write({"use.py": KNOWN_USE, "page": "served"})
    job = lab.submit("entrypoint: python3 use.py & python3 -m http.server --bind 127.0.0.1 0\njob: {env: A=set}")
    sampled(lab, job, 1, lambda node: 200 < node["peak_memory_mib"] < 260)
    visit = lab.jsub("run", "-j", job["id"], "--", "sh", "-c", "echo $A; cat page; exit 5", status=5)
    assert visit.stdout == "set\nserved"
    lab.wait_for_log(job, "port ")
    tunnel = lab.start("forward", re.search(r"port (\d+)", lab.jsub("logs").stdout)[1])
    assert urllib.request.urlopen(tunnel.stdout.readline().strip() + "page").read() == b"served"
    lab.jsub("cancel", job["id"])
    assert tunnel.wait() != 0 and "CANCELLED" in tunnel.stderr.read()


def test_run_on_a_terminal_and_in_a_pipe(any_lab):
    lab = any_lab
    terminal = lab.terminal("run", env={"TERM": "xterm"})
    terminal.expect("[job ")
    terminal.type("sh -c 'echo $((6 * 7)); exec sleep 600'\n")
    terminal.expect("42\r\n")
    terminal.type("\x03")
    terminal.expect("^C")
    terminal.type("echo status $?; exit 7\n")
    assert "status 130" in terminal.finish(7)

    program = "import time\ntry: print('up'); time.sleep(600)\nfinally: exit(9)"
    terminal = lab.terminal("run", "--", "python3", "-c", program)
    terminal.expect("up")
    terminal.type("\x03")
    terminal.finish(9)
    ranks = lab.jsub("run", "-s", "ntasks=2", "-s", "nodes=1", "--", "printenv", "RANK").stdout
    assert sorted(ranks.split()) == ["0", "1"]

    visitor = lab.start("run", "--", "sh", "-c", "echo inside; sleep 600", stdin=subprocess.PIPE)
    assert visitor.stdout.readline() == "inside\n"
    visitor.send_signal(signal.SIGKILL)
    until(lambda: lab.json("ps")[-1]["state"] == "CANCELLED")


@pytest.mark.parametrize("loss", ["killed", "closed"])
def test_run_frees_its_job_when_its_client_or_terminal_goes(any_lab, loss):
    terminal = any_lab.terminal("run", "--", "sh", "-c", "echo inside; sleep 600")
    terminal.expect("inside")
    if loss == "killed":
        children = Path(f"/proc/{terminal.child.pid}/task")
        until(lambda: sum(len(path.read_text().split()) for path in children.glob("*/children")) > 1, "the watchdog")
        terminal.child.kill()
    else:
        os.close(terminal.fd)
    until(lambda: any_lab.json("ps")[-1]["state"] == "CANCELLED")


def test_a_job_resumes_and_is_requeued(any_lab):
    lab = any_lab
    lab.write({"work.py": PROGRAM})
    resumed = lab.submit("entrypoint: [echo before, python3 work.py]\njob: {resume: {grace: 55}, general: time=1}")
    job = lab.submit("entrypoint: test -e seen && echo again || { touch seen; echo ready; sleep 600; }")
    lab.wait_for_log(job, "ready")
    lab.jsub("requeue")
    assert lines_of(lab, job)[-1] == "again" and lab.ps(job)["restarts"] == 1
    assert lines_of(lab, resumed) == ["before", "signals 1", "finished"]
