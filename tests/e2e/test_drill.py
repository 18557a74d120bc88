"""Kills the client or the waiting shell, or cuts the link, at random points.

JSUB_DRILL=2000 makes it long, and JSUB_DRILL_SEED varies it.
"""

import contextlib
import hashlib
import os
import random
import signal
import time
from collections import Counter

import pytest
from harness import processes_with, until
from relay import Relay

pytestmark = pytest.mark.slow

ROUNDS = int(os.environ.get("JSUB_DRILL", 24))


class Drill:
    def __init__(self, lab, relay):
        self.lab, self.relay = lab, relay
        self.chance = random.Random(int(os.environ.get("JSUB_DRILL_SEED", 1)))
        self.found_a_shell, self.fault = 0, None
        lab.close_masters()
        lab.route_through(relay)

    def keepers(self):
        """The laptop's processes that hold the waiting shell's session."""
        return processes_with(f"XDG_RUNTIME_DIR={self.lab.folder}", lambda line: "--keep-shell" in line or (
            line.startswith("ssh ") and "; exec bash --norc" in line))

    def kill_some(self, processes):
        how = self.chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGHUP])
        # A request runs in subshells, so a shell may be several processes.
        pick = self.chance.choice([slice(None), slice(1), slice(-1, None)])
        for process in sorted(processes)[pick]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(process, how)

    def run(self, arguments, seconds, up, down, more_faults=()):
        """Runs a command that takes about so long and moves about so many bytes, with one fault somewhere in it."""
        self.lab.jsub("ls")
        if self.chance.random() < 0.9 and self.lab.allows_several_sessions:
            until(lambda: self.lab.has_waiting_shell() or self.lab.jsub("ls").returncode, "a waiting shell")
        self.found_a_shell += self.lab.has_waiting_shell()
        self.fault = fault = self.chance.choice(["kill", "interrupt", "cut", "up", "down", *more_faults])
        if fault in ("up", "down"):
            self.relay.allowance[fault] = self.chance.randrange(up if fault == "up" else down)
        child = self.lab.start(*arguments)
        # The pause picks the moment of the fault; nothing depends on what happens during it.
        time.sleep(self.chance.uniform(0, seconds))
        if fault == "cut":
            self.relay.cut()
        elif fault in ("kill", "interrupt"):
            os.killpg(child.pid, signal.SIGKILL if fault == "kill" else signal.SIGINT)
        elif fault in more_faults:
            self.kill_some(self.lab.waiting_shells() if fault == "shell" else self.keepers())
        stdout, stderr = child.communicate(timeout=self.lab.timeout)
        self.relay.allowance.update(up=None, down=None)
        return child.returncode, stdout, stderr


@pytest.fixture
def drill(lab):
    with Relay(lab.cluster.port, round_trip=0.02, bits_per_second=100e6) as relay:
        yield Drill(lab, relay)


SBATCH = """
    read -r mode <~/mode
    [[ $mode != slow ]] || sleep 0.3
    [[ $mode != reject ]] || exec $real --qos=absent "$@"
    [[ $mode == timeout* ]] || exec $real "$@"
    if [[ $mode == timeout ]]; then $real "$@" >/dev/null; else (sleep 0.2; $real "$@") &>/dev/null & fi
    echo "sbatch: error: Batch job submission failed: Socket timed out on send/recv operation" >&2
    exit 1
    """
CHECKED_JOB = "entrypoint: echo $(cat round) $SLURM_JOB_ID $(sha256sum -c --quiet sums >&2 && echo whole) >>~/ran"


def test_submit(drill, lab):
    lab.wrap("sbatch", SBATCH)
    lab.remote_write({"mode": "", "ran": ""})
    files, told, outcomes = {}, {}, Counter()
    for round in range(ROUNDS):
        size = drill.chance.choice([100, 100, 400_000])
        files |= {"round": str(round).encode(), f"part{drill.chance.randrange(25)}": drill.chance.randbytes(size)}
        sums = "".join(f"{hashlib.sha256(content).hexdigest()}  {name}\n" for name, content in files.items())
        lab.write(files | {"sums": sums, "jsub.yaml": CHECKED_JOB})
        mode = drill.chance.choice(["plain", "plain", "slow", "timeout", "timeout-late", "reject"])
        (lab.home / "mode").write_text(mode)
        status, stdout, stderr = drill.run(["submit"], 0.15, up=size + 40_000, down=500,
                                           more_faults=["shell", "shell", "keeper"])
        assert status in (0, 1, 130, -signal.SIGKILL, -signal.SIGINT), stderr
        was_refused = mode in ("reject", "timeout-late") and "Slurm did not queue" in stderr
        # A submit that loses one of its processes may fail, but must then have no job.
        assert status != 1 or was_refused or drill.fault == "shell", stderr
        outcomes["failed with the shell"] += status == 1 and not was_refused
        outcomes[status] += 1
        if status in (0, 1):
            told[str(round)] = stdout.strip()

    lab.jsub("ps")
    until(lambda: not lab.cluster.run("squeue", "-h"), "the last job")
    ran = [line.split() for line in (lab.home / "ran").read_text().splitlines()]
    listed = {row["id"] for row in lab.own_jobs()}
    print(f"{ROUNDS} submits; statuses {dict(outcomes)}; {len(ran)} jobs ran; {drill.relay.connections} logins; "
          f"{drill.found_a_shell} found a shell waiting")
    assert outcomes[0] >= ROUNDS / 4 and "broke off" not in lab.jsub("ps").stderr
    assert [row for row in ran if row[2:] != ["whole"]] == []
    job_of = {round: job for round, job, _ in ran}
    assert len(job_of) == len(ran), "a submit ran twice"
    assert set(job_of.values()) <= listed
    assert {round: job_of.get(round, "") for round in told} == told


@pytest.mark.parametrize("command", ["upload", "download"])
def test_transfer(drill, lab, command):
    here, there = lab.project / "file", lab.remote_folder("jsub/user") / "file"
    source, target = (here, there) if command == "upload" else (there, here)
    for _ in range(ROUNDS // 6):
        old, new = drill.chance.randbytes(1000), drill.chance.randbytes(3_000_000)
        source.write_bytes(new)
        target.write_bytes(old)
        lab.hand_over()
        sizes = {"up": len(new), "down": 2_000} if command == "upload" else {"up": 10_000, "down": len(new)}
        status, _, stderr = drill.run([command, "file"], 0.6, **sizes)
        assert status in (0, 3, 130, -signal.SIGKILL, -signal.SIGINT), stderr
        assert target.read_bytes() in ([new] if status == 0 else [old, new])
        lab.jsub(command, "file")
        assert target.read_bytes() == new


def test_follow(drill, lab):
    lines = "".join(f"{i}\n" for i in range(1, 100_001))
    for _ in range(ROUNDS // 6):
        job = lab.submit("entrypoint: for i in 0 2 4 6 8; do seq ${i}0001 $((i + 2))0000; sleep 0.1; done")
        status, stdout, stderr = drill.run(["logs", "-f", job["id"]], 1.2, up=15_000, down=len(lines))
        assert status in (0, 130, -signal.SIGKILL, -signal.SIGINT), stderr
        assert stdout == lines if status == 0 else lines.startswith(stdout)
        assert lab.jsub("logs", "-f", job["id"]).stdout == lines
