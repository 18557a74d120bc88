"""Programs save at a signal. One sent to a task's first process stands in for cgroups, which tests/sites has."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import processes_with, slow_after_first, until
from quirks import allow_logins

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
# Where every process gets the signal, the worker does too.
ALONE = TRAIN.replace("assert worker.poll() is None", "")
FILES = {"train.py": TRAIN, "train.sh": "#!/bin/bash\ntrap : EXIT\npython3 train.py SIGTERM | tee log\ntouch ~/went-on"}


def first_process_above(pid):
    parent = int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])
    return pid if Path(f"/proc/{parent}/comm").read_text().startswith("slurmstepd") else first_process_above(parent)


def first_processes(lab, programs):
    files = until(lambda: len(found := list(lab.home.glob("pid.*"))) == programs and found, "the programs")
    return {first_process_above(int(file.suffix[1:])) for file in files}


def signal_first_processes(lab, programs, number):
    for pid in first_processes(lab, programs):
        os.kill(pid, number)


def witnesses(parents):
    """jsub's idle processes, which tell whether a signal went to all."""
    children = subprocess.run(["pgrep", "-P", ",".join(map(str, parents))], capture_output=True, text=True).stdout
    return {pid for pid in children.split() if os.path.exists(f"/proc/{pid}/cwd/proc/self")}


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


SCRIPTS = {
    "passes it on": "python3 train.py SIGTERM & trap 'kill $!; wait' TERM; wait",
    "sends another": "python3 train.py SIGUSR1 & trap 'kill -USR1 $!; wait' TERM; wait",
    "only cleans up": "trap : EXIT; python3 train.py SIGTERM & wait",
    "reads the output": "python3 train.py SIGTERM | while read -r line; do echo $line; done",
    "ends first": "timeout 600 sh -c 'python3 train.py SIGTERM; true'",
    "timeout signals alone": "timeout --foreground 600 sh -c 'python3 train.py SIGTERM; true'",
    "timeout and Python start": "timeout 600 python3 -c 'import os; os.system(\"python3 train.py SIGTERM\")'; true",
    "a launcher signals alone": """python3 -c 'import signal, subprocess
child = subprocess.Popen("python3 train.py SIGTERM; true", shell=True)
signal.signal(signal.SIGTERM, lambda *_: child.terminate())
child.wait()'""",
}


@pytest.mark.slow
@pytest.mark.parametrize("script", SCRIPTS)
def test_a_program_has_saved_before_the_job_ends_under_a_script_that(lab, script):
    lab.write({"train.py": ALONE, "train.sh": SCRIPTS[script]})
    lab.submit("entrypoint: bash train.sh")
    (first,) = first_processes(lab, 1)
    os.kill(first, signal.SIGTERM)
    until(lambda: not os.path.exists(f"/proc/{first}"), "the job's end")
    assert saved(lab) == ["1"]


@pytest.mark.slow
def test_the_signal_option_reaches_each_cell_of_a_pack(lab):
    lab.write(FILES)
    job = lab.submit("entrypoint: python3 train.py SIGUSR1 $n\nsweep: {n: [1, 2]}", "--pack", "2",
                     "-s", "time=1", "-s", "signal=USR1@59")
    lab.jsub("wait", job["id"])
    assert saved(lab) == ["1"] * 2


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["lab", "host_lab"])
def test_a_program_that_exits_0_at_term_is_the_last_to_run(request, kind):
    lab, train = request.getfixturevalue(kind), "python3 train.py SIGTERM"
    lab.write({"train.py": ALONE})
    ways = [train, f"result=$({train})", f"while read -r _; do {train}; done < <(yes)"]
    jobs = [lab.submit(f"entrypoint:\n- {way}\n- touch ~/went-on")["id"] for way in ways]
    until(lambda: len(list(lab.home.glob("pid.*"))) == len(ways), "the programs")
    if kind == "lab":
        signal_first_processes(lab, len(ways), signal.SIGTERM)
        until(lambda: not lab.cluster.run("squeue", "-h"), "the jobs' ends")
    else:
        lab.jsub("cancel", *jobs)
    assert saved(lab) == ["1"] * len(ways) and len(list(lab.home.glob("pid.*"))) == len(ways)
    assert not (lab.home / "went-on").exists()


@pytest.mark.slow
def test_a_program_with_no_handler_ends_at_term_after_its_helper(lab):
    lab.write({"helper.py": TRAIN})
    job = lab.submit("entrypoint: sh -c 'python3 helper.py SIGTERM & exec sleep 600'")
    signal_first_processes(lab, 1, signal.SIGTERM)
    lab.jsub("wait", job["id"], status=143)
    assert saved(lab) == ["1"]


@pytest.mark.slow
@pytest.mark.parametrize("tasks", [1, 2])
def test_a_term_arrives_after_another_signal_went_to_all(lab, tasks):
    lab.write({"train.py": TRAIN.replace("signals, worker =", "signal.signal(signal.SIGUSR1, signal.SIG_IGN)\n"
                                                              "    signals, worker =")})
    job = lab.submit("entrypoint: python3 train.py SIGTERM", "-s", f"ntasks={tasks}")
    first = first_processes(lab, tasks)
    before = until(lambda: len(found := witnesses(first)) == tasks and found, "the witnesses")
    for group in set(map(os.getpgid, first)):
        os.killpg(group, signal.SIGUSR1)
    # Only a step's witness dies of that signal.
    until(lambda: tasks == 1 or len(witnesses(first) - before) == tasks, "new witnesses")
    signal_first_processes(lab, tasks, signal.SIGTERM)
    lab.jsub("wait", job["id"], status=143)
    until(lambda: saved(lab) == ["1"] * tasks, "the saves")


@pytest.mark.slow
def test_a_task_that_ends_at_term_leaves_the_others_to_save(lab):
    lab.write(FILES)
    job = lab.submit("entrypoint: if ((RANK)); then touch ~/pid.$$; sleep 600; else python3 train.py SIGTERM; fi",
                     "-s", "ntasks=2")
    signal_first_processes(lab, 2, signal.SIGTERM)
    lab.jsub("wait", job["id"], status=143)
    assert saved(lab) == ["1"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["SIGUSR1", "SIGINT"])
@pytest.mark.parametrize("receivers, program", [("first", "./train.sh"), ("all", "python3 train.py")])
def test_another_signal_reaches_each_tasks_program_once(lab, name, receivers, program):
    lab.write({"train.py": ALONE,
               "train.sh": "#!/bin/bash\ntrap : EXIT\npython3 train.py $1"})
    job = lab.submit(f"entrypoint: {program} {name}\njob: {{general: ntasks=2}}")
    if receivers == "first":
        signal_first_processes(lab, 2, signal.Signals[name])
    else:
        first_processes(lab, 2)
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


@pytest.mark.slow
def test_a_session_ends_with_its_program_after_two_terms(lab):
    lab.write({"train.py": ALONE})
    job = lab.submit("entrypoint: sleep 600")
    # As at the time limit. Some gaps make the second arrive just as it ends one of jsub's own processes.
    for gap in range(10):
        session = lab.start("run", "-j", job["id"], "--", "python3", "train.py", "SIGTERM")
        (first,) = first_processes(lab, 1)
        next(lab.home.glob("pid.*")).unlink()
        for _ in range(2):
            os.killpg(os.getpgid(first), signal.SIGTERM)
            time.sleep(gap / 200)
        assert session.wait(lab.timeout) == 143


@pytest.mark.slow
def test_a_session_that_is_killed_while_it_saves_does_not_exit_0(lab):
    cancelled, finished = (lab.submit("entrypoint: until [ -e end ]; do sleep 0.1; done")["id"] for _ in range(2))
    command = ["sh", "-c", "trap '' TERM; echo up; sleep 600"]
    sessions = [lab.start("run", "-j", job, "--", *command) for job in (cancelled, finished)]
    assert [session.stdout.readline() for session in sessions] == ["up\n"] * 2
    lab.jsub("cancel", cancelled)
    lab.jsub("run", "-j", finished, "--", "touch", "end")
    assert {session.wait(lab.timeout) for session in sessions} <= {137, 143}


@pytest.mark.slow
def test_at_term_a_program_in_a_container_saves(container_lab, registry):
    lab, image = container_lab, registry.push("saving", {})
    lab.write({"train.sh": "trap 'sleep 0.5; echo saved; exit' TERM; touch pid.$$; while :; do sleep 1; done"})
    job = lab.submit(f"entrypoint: sh train.sh\nenvironment: {{container: '{image}'}}")
    (file,) = until(lambda: list(Path(job["workdir"]).glob("pid.*")), "the program")
    os.kill(first_process_above(int(file.suffix[1:])), signal.SIGTERM)
    assert lab.jsub("logs", "-f", job["id"], status=143).stdout.count("saved") == 1


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["lab", "host_lab"])
def test_at_a_cancel_a_program_can_print_into_filters(request, kind):
    lab = request.getfixturevalue(kind)
    train = "python3 train.py SIGTERM"
    lab.write({"train.py": ALONE, "train.sh": f"{train} | tee log.4"})
    ways = [f"{train} | tee log.1", f"{train} 2>&1 | grep -v warning | tee log.2", f"{train} > >(tee log.3)"]
    # A Slurm without cgroups signals a script's own `tee` at once.
    ways += ["bash train.sh"] * (kind == "host_lab")
    job = lab.submit(f"entrypoint: {' & '.join(ways)} & wait")
    until(lambda: len(list(lab.home.glob("pid.*"))) == len(ways), "the programs")
    lab.jsub("cancel", job["id"])
    until(lambda: [log.read_text() for log in Path(job["workdir"]).glob("log.*")] == ["saving\n"] * len(ways), "logs")
    until(lambda: saved(lab) == ["1"] * len(ways), "the saves")


@pytest.mark.slow
def test_a_pipeline_in_the_background_ends_with_its_last_part(local_lab):
    local_lab.run("entrypoint:\n- while echo; do sleep 0.1; done | tee log &\n"
                  "- until [ -s log ]; do :; done; kill $!; wait\n- touch ~/ended")
    assert (local_lab.home / "ended").exists()


@pytest.mark.slow
@pytest.mark.parametrize("kind, command, connection", [
    ("lab", "ssh", "open"), ("lab", "ssh", "closed"), ("lab", "run -j", "open"), ("host_lab", "ssh", "open")])
def test_at_a_cancel_programs_save_that_have_left_their_session(request, kind, command, connection):
    lab = allow_logins(request.getfixturevalue(kind))
    lab.write({"train.py": ALONE, "train.sh": "trap : EXIT; python3 train.py SIGTERM | tee log; true"} |
              {name: (Path(__file__).parent / "programs" / name).read_text() for name in ["editor.py", "scatter.sh"]})
    job = lab.submit("entrypoint: sleep 600")
    session = lab.start(*command.split(), job["id"], "--", "bash", "scatter.sh", connection)
    until(lambda: len(list(lab.home.glob("pid.*"))) == 4, "the programs")
    if connection == "closed":
        session.communicate(timeout=lab.timeout)
        until(lambda: not list(lab.root.glob("runs/*/ssh.*")), "the connection's end")
    lab.jsub("cancel", job["id"])
    until(lambda: saved(lab) == ["1"] * 4, "the saves")
    until(lambda: not processes_with(f"SCATTERED={lab.home}", lambda _: True), "the end of all that it started")


DRIVER = """
    import subprocess
    for _ in range(2):
        subprocess.run(["python3", "train.py", "SIGTERM"])
    """
SHELL_SAVER = "trap 'sleep 0.5; echo saving; printf 1 >~/saved.$$; exit' TERM; touch ~/pid.$$; sleep 600"


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["lab", "host_lab"])
def test_at_term_loops_start_no_further_program_and_a_script_can_save(request, kind):
    lab = request.getfixturevalue(kind)
    ways = ["seq 2 | while read -r n; do python3 train.py SIGTERM; done", "seq 2 | xargs -n1 python3 train.py SIGTERM",
            "python3 driver.py", "bash saver.sh | grep saving | tee log", "result=$(python3 train.py SIGTERM)",
            "timeout 600 sh -c 'python3 train.py SIGTERM | cat'"]
    lab.write({"train.py": ALONE, "driver.py": DRIVER, "saver.sh": SHELL_SAVER, "all.sh": " & ".join(ways) + " & wait"})
    job = lab.submit("entrypoint: bash all.sh")
    until(lambda: len(list(lab.home.glob("pid.*"))) == len(ways), "the programs")
    if kind == "lab":
        signal_first_processes(lab, len(ways), signal.SIGTERM)
        until(lambda: not lab.cluster.run("squeue", "-h"), "the job's end")
    else:
        lab.jsub("cancel", job["id"])
    assert saved(lab) == ["1"] * len(ways) and len(list(lab.home.glob("pid.*"))) == len(ways)
