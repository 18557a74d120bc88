"""Edit, submit and look, beside ssh itself. The commands are a second apart, as a person's are."""

import os
import pty
import re
import subprocess
import time

from harness import JSUB

from .bench import in_turn, report
from .submits import Submits

ROUNDS = 21


def after_a_pause(run):
    def paused():
        time.sleep(1)
        return run()
    return paused


def compare(work, ours, *baselines, rounds=ROUNDS):
    seconds, *others = in_turn(rounds, *map(after_a_pause, [ours, *(run for _, run in baselines)]))
    report(work, seconds, *zip((name for name, _ in baselines), others))


def first_output(user, job, on_terminal):
    """From saving a file to the first byte that it prints in a kept allocation."""
    lab = user.lab
    near, far = pty.openpty() if on_terminal else os.pipe()
    user.edits += 1
    start = time.perf_counter()
    (lab.project / "train.sh").write_text(f"echo edit {user.edits}")
    with subprocess.Popen([JSUB, "run", "-j", job, "--sync", "--", "sh", "train.sh"], cwd=lab.project, env=lab.env,
                          stdin=far if on_terminal else subprocess.DEVNULL, stdout=far, stderr=far) as child:
        os.close(far)
        output = b""
        while b"edit" not in output and (piece := os.read(near, 1000)):
            output += piece
        seconds = time.perf_counter() - start
    os.close(near)
    assert child.returncode == 0 and f"edit {user.edits}".encode() in output, output
    return seconds


def compare_sync(user, floor):
    job = re.search(r"Queued job (\d+)", user.lab.jsub("run", "--keep", "--", "true").stderr)[1]
    compare("From a save to its output, with --sync", lambda: first_output(user, job, False), floor, rounds=11)
    compare("  on a terminal", lambda: first_output(user, job, True), floor, rounds=11)
    user.lab.jsub("cancel", job)


def inner_loop(bench):
    user, lab = Submits(bench), bench.lab
    floor = ("the floor", user.floor)
    user.make_project(2_000)
    user.submit()
    compare("Submit after an edit, 2,000 files", user.submit, floor)
    compare("ps, with those jobs", lambda: bench.jsub("ps"),
            ("squeue in a login shell", lambda: bench.remote("bash -lc squeue")),
            ("a bare squeue", lambda: bench.remote("squeue")))
    compare_sync(user, floor)

    user.make_project(20_000)
    user.submit()
    compare("Submit after an edit, 20,000 files", user.submit, floor)

    user.make_project(2_000)
    lab.remote_write({".bash_profile": "sleep 1"})
    compare("Submit after an edit, a one-second login", user.submit, floor, rounds=11)
