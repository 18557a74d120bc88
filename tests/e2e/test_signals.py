"""A signal that only a task's first process gets, as under Slurm's cgroups. tests/sites has the real thing."""

import os
import signal
from pathlib import Path

import pytest
from harness import slow_after_first, until

# It fails if its worker or the reader of its output ends before it has saved.
TRAIN = """
    import os, signal, subprocess, sys, time
    from pathlib import Path
    signals, worker = [], subprocess.Popen(["sleep", "600"], stdout=subprocess.DEVNULL)
    signal.signal(signal.Signals[sys.argv[1]], lambda *_: signals.append(1))
    Path.home().joinpath(f"pid.{os.getpid()}").touch()
    while not signals:
        time.sleep(0.05)
    # A second signal must have had time to arrive.
    time.sleep(0.5)
    assert worker.poll() is None
    worker.kill()
    print("saving", flush=True)
    Path.home().joinpath(f"saved.{os.getpid()}").write_text(str(len(signals)))
    """
FILES = {"train.py": TRAIN, "train.sh": "#!/bin/bash\ntrap : EXIT\npython3 train.py SIGTERM | tee log\ntouch ~/went-on"}


def first_process_above(pid):
    parent = int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])
    return pid if Path(f"/proc/{parent}/comm").read_text().startswith("slurmstepd") else first_process_above(parent)


def signal_first_processes(lab, programs, number):
    files = until(lambda: len(found := list(lab.home.glob("pid.*"))) == programs and found, "the programs")
    for pid in {first_process_above(int(file.suffix[1:])) for file in files}:
        os.kill(pid, number)


def saved(lab):
    return [path.read_text() for path in lab.home.glob("saved.*")]


@pytest.mark.parametrize("options, programs", slow_after_first([
    ("", 1), ("-s ntasks=2", 2), ("--sweep n=1,2 --sweep-as env --pack 2", 2)]))
def test_at_term_a_program_saves_and_nothing_further_starts(lab, options, programs):
    lab.write(FILES)
    job = lab.submit("entrypoint: [./train.sh, touch ~/went-on]", *options.split())
    signal_first_processes(lab, programs, signal.SIGTERM)
    until(lambda: not lab.cluster.run("squeue", "-h"), "the job's end")
    assert saved(lab) == ["1"] * programs and not (lab.home / "went-on").exists()
    assert lab.jsub("wait", job["id"], status=None).returncode != 0


@pytest.mark.slow
def test_a_program_with_no_handler_ends_at_term(lab):
    job = lab.submit("entrypoint: sh -c 'touch ~/pid.$$; exec sleep 600'")
    signal_first_processes(lab, 1, signal.SIGTERM)
    lab.jsub("wait", job["id"], status=143)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["SIGUSR1", "SIGINT"])
@pytest.mark.parametrize("receivers", ["first", "all"])
def test_another_signal_reaches_each_tasks_program_once(lab, name, receivers):
    lab.write({"train.py": TRAIN.replace("assert worker.poll() is None", "")})
    job = lab.submit(f"entrypoint: python3 train.py {name}\njob: {{general: ntasks=2}}")
    signal_first_processes(lab, 2, signal.Signals[name] if receivers == "first" else 0)
    if receivers == "all":
        lab.cluster.run("scancel", "--signal", name, f"{job['id']}.0")
    lab.jsub("wait", job["id"])
    assert saved(lab) == ["1"] * 2


@pytest.mark.slow
@pytest.mark.parametrize("way, tasks", [("pipe", 1), ("terminal", 1), ("pipe", 2)])
def test_at_term_a_sessions_program_saves(lab, way, tasks):
    lab.write(FILES | {"jsub.yaml": f"entrypoint: date\njob: {{general: ntasks={tasks}}}"})
    session = (lab.start if way == "pipe" else lab.terminal)("run", "--", "./train.sh")
    signal_first_processes(lab, tasks, signal.SIGTERM)
    output = session.communicate(timeout=lab.timeout)[0] if way == "pipe" else session.finish(143)
    assert saved(lab) == ["1"] * tasks and output.count("saving") == tasks and not (lab.home / "went-on").exists()
