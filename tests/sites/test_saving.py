"""A program saves when its job is cancelled. Under cgroups, Slurm's TERM goes only to each task's first process."""

from pathlib import Path

import pytest
from harness import until

SAVER = ["python3", "main.py", "TERM"]


@pytest.fixture
def alice(alice):
    alice.write({"main.py": (Path(__file__).parents[1] / "e2e/programs/saver.py").read_text()})
    alice.shell("touch slow\\ disk; rm -f saved")
    return alice


def signals_before_saving(user, job):
    user.jsub("cancel", job["id"])
    until(lambda: not user.site.run("squeue", "-h"), "the job's end")
    return user.shell("cat saved || true")


def test_under_plain_srun(alice):
    job = alice.submit("entrypoint: sleep 600")
    alice.jsub("run", "-j", job["id"], "--", "true")
    line = f"srun --overlap --jobid {job['id']} --chdir {job['workdir']} {' '.join(SAVER)}"
    alice.line_with(alice.start("-F", alice.ssh_config, "alice", line, program="ssh").stdout, "up")
    assert signals_before_saving(alice, job) == "1"


@pytest.mark.parametrize("nodes", [1, 2])
def test_in_a_batch_job(alice, nodes):
    job = alice.submit(f"entrypoint: {' '.join(SAVER)}", "-s", f"nodes={nodes}")
    alice.wait_for_output(job, "up\n" * nodes)
    assert signals_before_saving(alice, job) == "1"


@pytest.mark.parametrize("command", ["run -j", "ssh"])
@pytest.mark.parametrize("way", ["pipe", "terminal", "prompt"])
def test_in_a_session(alice, command, way):
    job = alice.submit("entrypoint: sleep 600")
    enter = [*command.split(), job["id"]]
    if way == "pipe":
        alice.line_with(alice.start(*enter, "--", *SAVER).stdout, "up")
    else:
        alice.jsub(*enter, "--", "true")
        terminal = alice.terminal(*enter, *["--", *SAVER] * (way == "terminal"))
        if way == "prompt":
            terminal.expect("$ ")
            terminal.type(" ".join(SAVER) + "\n")
        terminal.expect("up\r")
    assert signals_before_saving(alice, job) == "1"


@pytest.mark.parametrize("way", ["pipe", "terminal"])
def test_in_a_session_whose_script_dies_at_once(alice, way):
    alice.write({"train.sh": f"{' '.join(SAVER)} slowly\necho later"})
    job = alice.submit("entrypoint: sleep 600")
    command = ["run", "-j", job["id"], "--", "bash", "train.sh"]
    if way == "pipe":
        alice.line_with(alice.start(*command).stdout, "up")
    else:
        alice.terminal(*command).expect("up\r")
    assert signals_before_saving(alice, job) == "1"


@pytest.mark.parametrize("command", ["run -j", "ssh"])
def test_under_tmux(alice, command):
    job = alice.submit("entrypoint: sleep 600")
    alice.jsub(*command.split(), job["id"], "--", "true")
    terminal = alice.terminal(*command.split(), job["id"], "--", "env", "TERM=xterm", "tmux")
    terminal.expect("[0]")
    terminal.type(" ".join(SAVER) + " | stdbuf -o0 tr u U\n")
    terminal.expect("Up")
    assert signals_before_saving(alice, job) == "1"


@pytest.mark.parametrize("entrypoint", ["%s | tee log", "timeout --foreground 600 sh -c '%s; true'"])
def test_among_other_programs(alice, entrypoint):
    job = alice.submit("entrypoint: " + entrypoint % " ".join(SAVER))
    alice.wait_for_output(job, "up\n")
    assert signals_before_saving(alice, job) == "1"


def test_in_the_grace_time_while_another_task_ends(alice, bob):
    job = alice.submit(f"entrypoint: {' '.join(SAVER)}\n"
                       "job: {general: [nodelist=node1, ntasks=2, exclusive, partition=cancel-grace]}")
    alice.wait_for_output(job, "up\n" * 2)
    bob.shell("srun --quiet --partition urgent --nodelist node1 --exclusive true")
    assert alice.jsub("wait", job["id"], status=None).returncode != 0 and alice.shell("cat saved") == "1"
    assert alice.ps(job)["state"] == "PREEMPTED" and alice.site.field(job["id"], "State") != "COMPLETED"


def test_at_a_signal_to_the_jobs_steps(alice):
    alice.write({"main.py": "import signal, sys\nsignal.signal(signal.SIGUSR1, lambda *_: sys.exit(print('saved')))\n"
                            "print('up')\nsignal.pause()"})
    job = alice.submit("entrypoint: python3 main.py", "-s", "nodes=2")
    alice.wait_for_output(job, "up\n" * 2)
    alice.shell(f"scancel --signal USR1 {job['id']}")
    assert alice.jsub("logs", "-f", job["id"]).stdout.count("saved") == 2


def test_in_a_run_on_two_nodes(alice):
    child = alice.start("run", "-s", "nodes=2", "--", *SAVER)
    assert [child.stdout.readline() for _ in range(2)] == ["up\n"] * 2
    assert signals_before_saving(alice, alice.json("ps")[-1]) == "1"
