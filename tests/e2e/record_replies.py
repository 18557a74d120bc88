"""Records what real clusters answer, for the unit tests: `python3 record_replies.py [SCENARIO...]`.

Each scenario starts a cluster of its own, so its jobs get the same ids every time. The unit tests say by hand what
those jobs did, so a change to a scenario needs a change there too.
"""

import contextlib
import json
import re
import shlex
import shutil
import socket
import sys
import tempfile
from pathlib import Path

from harness import REPOSITORY, Cluster, SlurmLab, until, write_files
from harness.cluster import Host
from harness.labs import HostLab
from harness.programs import sampled
from quirks import without_slurm
from test_stats import KNOWN_USE, cpu_seconds
from test_why import OUT_OF_MEMORY

REPLIES = REPOSITORY / "tests/unit/replies"

# tee writes to its own output first, so the file is whole by the time that jsub has the reply and ends the session.
SSH = r"""
    #!/bin/bash
    [[ -n $RECORD_IN && $* == *ControlMaster=no* ]] || exec /usr/bin/ssh "$@"
    /usr/bin/ssh "$@" | tee /dev/fd/3 3>&1 >"$RECORD_IN/$EPOCHREALTIME"
    """


def read_sections(stream):
    """A reply's sections, as transport::ReplyParser finds them."""
    sections = {}
    if begin := re.search(r"(\x1e\w+ )begin\n", stream):
        for heading, _, text in (part.partition("\n") for part in stream.split(begin[1])[1:]):
            sections[heading] = sections.get(heading, "") + text
    return sections


def in_lines(heading, text):
    """Cuts a section into its rows, or the files of its runs, only so that a person can read it."""
    cut = r"(?<=\0)(?=\d{8}-\d{6}-\w+\0)" if heading == "runs" else r"(?<=\n)|(?<=\x1e)(?!\n)"
    return [line for line in re.split(cut, text) if line]


def normalised(text, lab):
    """Leaves nothing of this machine. tests/unit/recorded.hpp has the profile that goes with these names."""
    owner = lab.cluster.owner
    for path, name in [(lab.home, "/home/ada"), (lab.folder / "laptop", "/laptop"), (lab.cluster.folder, "/cluster")]:
        text = text.replace(str(path), name)
    text = re.sub(r"\b(UserId|GroupId)=\S+", r"\1=ada(1000)", text)
    text = re.sub(r"AllocNode:Sid=\S+", "AllocNode:Sid=login:1", text)
    text = text.replace(f"CANCELLED by {owner.pw_uid}", "CANCELLED by 1000")
    for word, name in [(owner.pw_name, "ada"), (socket.gethostname(), "box"),
                       (socket.gethostname().split(".")[0], "box")]:
        text = re.sub(rf"\b{re.escape(word)}\b", name, text)
    assert lab.folder.parent.name not in text, text
    return text


def record(lab, name, command, status=0):
    """Runs a jsub command, and keeps the reply to its last call."""
    folder = Path(tempfile.mkdtemp(dir=lab.folder))
    said = lab.jsub("-v", *shlex.split(command), env={"RECORD_IN": str(folder)}, status=status).stderr
    calls = re.findall(r"\] calling (\w+)", said)
    replies = [read_sections(normalised(path.read_bytes().decode(), lab)) for path in sorted(folder.iterdir())]
    replies = [reply for reply in replies if reply]
    assert len(replies) == len(calls) and "end 0" in replies[-1], (calls, replies)
    sections = {heading: in_lines(heading, text) for heading, text in replies[-1].items()
                if heading not in ("begin", "end 0")}
    recording = {"command": f"jsub {command}", "call": calls[-1], "sections": sections}
    write_files(REPLIES, {f"{name}.json": json.dumps(recording, indent=1).encode() + b"\n"})


@contextlib.contextmanager
def user_of(server, kind=SlurmLab):
    with server, kind(server.folder.parent, server) as lab:
        write_files(lab.folder, {"bin/ssh": SSH})
        lab.env["PATH"] = f"{lab.folder}/bin:{lab.env['PATH']}"
        lab.log_in_cheaply()
        if kind is HostLab:
            lab.remote_write({".login_path": f"{without_slurm(server)}\n"})
        lab.init()
        yield lab


def submit(lab, name, entrypoint, *options):
    return lab.submit(f"entrypoint: {entrypoint}\njob: {{name: {name}}}", *options)


def make_list(lab, *resources):
    """Jobs 1 to 5, and sweep 6, whose second cell fails."""
    for name, entrypoint, status in [("fine", "echo fine", 0), ("broken", "exit 7", 7)]:
        lab.jsub("wait", submit(lab, name, entrypoint)["id"], status=status)
    stopped = submit(lab, "stopped", "echo up; sleep 600")
    lab.wait_for_log(stopped, "up")
    lab.jsub("cancel", stopped["id"])
    lab.jsub("wait", stopped["id"], status=None)
    lab.wait_for_log(submit(lab, "busy", "echo up; sleep 600", *resources), "up")
    submit(lab, "held", "echo ran", "-s", "hold")
    lab.jsub("wait", submit(lab, "sweep", "test $n != b", "--sweep", "n=a,b,c")["id"], status=1)


def make_slurm_list(lab):
    """Job 4 has three GPUs of node1. The sweep's tasks take ids 6 to 8, and job 9 is not jsub's."""
    make_list(lab, "-s", "gres=gpu:v100:3", "-s", "cpus-per-task=2", "-s", "mem=2G", "-s", "time=120")
    lab.cluster.run("sbatch", "--hold", "--job-name=by-hand", "--output=/dev/null", "--wrap=true", cwd=lab.home)
    until(lambda: not lab.cluster.run("squeue", "-h", "-t", "completing"), "the ended jobs to leave their nodes")


def forget_jobs(lab):
    """Cancels jobs 4, 5 and 9 without jsub, so that only the one that runs can record its end."""
    until(lab.cancel_the_queue, "an empty queue")
    if lab.cluster.accounting:
        until(lambda: not re.search("PENDING|RUNNING", lab.cluster.run("sacct", "-X", "-S", "now-1hour")))
    lab.cluster.control("forget")


def listing(base):
    with user_of(Cluster(base / "cluster", accounting=True)) as lab:
        make_slurm_list(lab)
        record(lab, "list", "ps")
        record(lab, "list_sweep", "ps 6")
        record(lab, "why_sweep", "why 6")
        record(lab, "list_everyone", "ps --everyone")
        record(lab, "nodes", "nodes")
        lab.write({"jsub.yaml": "entrypoint: ls\njob: {name: train}"})
        record(lab, "check_now", "check -s gres=gpu:a100:1")
        record(lab, "check_later", "check -s gres=gpu:v100:4")
        record(lab, "check_too_long", "check -s time=3-0", status=1)

        lab.wrap("squeue", """
            [[ -e ~/down ]] || exec $real "$@"
            # The real squeue, with a controller that is not there.
            sed 's/^SlurmctldPort=.*/SlurmctldPort='$(<~/down)'/; s/^MessageTimeout=.*/MessageTimeout=1/' \\
              "$SLURM_CONF" >~/down.conf
            SLURM_CONF=~/down.conf exec $real "$@"
            """)
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            lab.remote_write({"down": str(closed.getsockname()[1])})
            record(lab, "list_squeue_fails", "ps", status=1)
        (lab.home / "down").unlink()

        forget_jobs(lab)
        record(lab, "list_forgotten", "ps")
        record(lab, "list_forgotten_foreign", "ps 9")


def no_accounting(base):
    with user_of(Cluster(base / "cluster", accounting=False)) as lab:
        make_slurm_list(lab)
        forget_jobs(lab)
        record(lab, "list_forgotten_no_accounting", "ps")


def no_scheduler(base):
    with user_of(Host(base / "host"), HostLab) as lab:
        make_list(lab)
        record(lab, "list_no_scheduler", "ps")


def waiting(base):
    with user_of(Cluster(base / "cluster", accounting=True)) as lab:
        lab.wait_for_log(submit(lab, "busy", "echo up; sleep 600", "-s", "gres=gpu:v100:3", "-s", "time=120"), "up")
        for name, reason, options in [("resources", "Resources", "-s gres=gpu:v100:4"),
                                      ("priority", "Priority", "-s gres=gpu:v100:4 -s nice=100"),
                                      ("dependency", "Dependency", "--after 1"),
                                      ("held", "JobHeldUser", "-s hold")]:
            job = submit(lab, name, "ls", *options.split())["id"]
            until(lambda: lab.cluster.field(job, "Reason") == reason, reason)
            if name == "resources":
                until(lambda: lab.cluster.field(job, "StartTime") != "N/A", "Slurm's estimate")
            record(lab, f"why_{name}", f"why {job}")
        # jsub would refuse this job.
        lab.cluster.run("sbatch", "--time=3-0", "--job-name=long", "--output=/dev/null", "--wrap=true", cwd=lab.home)
        until(lambda: lab.cluster.field("6", "Reason") == "PartitionTimeLimit")
        record(lab, "why_never", "why 6")


def failures(base):
    with user_of(Cluster(base / "cluster", accounting=False)) as lab:
        slow = submit(lab, "slow", "echo up; sleep 600", "-s", "time=1")
        submit(lab, "imports", "python3 -S -c 'import sklearn'")
        lab.submit(OUT_OF_MEMORY, "-s", "job-name=greedy")
        lab.write({"use.py": KNOWN_USE})
        used = submit(lab, "known", "python3 use.py", "-s", "cpus-per-task=4", "-s", "mem=8G", "-s", "time=600")
        lab.wait_for_log(used, "spent")
        sampled(lab, used, 1, lambda node: cpu_seconds(node) >= 1.45)
        lab.remote_write({f"{used['workdir']}/done": ""})
        lab.jsub("wait", used["id"])
        record(lab, "stats", "stats 4")
        for job, name in [("2", "missing_import"), ("3", "out_of_memory"), (slow["id"], "time_limit")]:
            lab.jsub("wait", job, status=None)
            record(lab, f"why_{name}", f"why {job}")


def submits(base):
    with user_of(Cluster(base / "cluster", accounting=True)) as lab:
        lab.write({"jsub.yaml": "entrypoint: ls\njob: {general: hold}"})
        record(lab, "submit_queued", "submit")
        record(lab, "submit_bad_option", "submit -s no-such-option=1", status=2)
        record(lab, "submit_bad_reservation", "submit -s reservation=absent", status=1)


SCENARIOS = {run.__name__: run for run in [listing, no_accounting, no_scheduler, waiting, failures, submits]}

if __name__ == "__main__":
    for scenario in [SCENARIOS[name] for name in sys.argv[1:] or SCENARIOS]:
        base = Path(tempfile.mkdtemp(prefix="jsub-replies-", dir="/tmp"))
        base.chmod(0o755)
        try:
            scenario(base)
        finally:
            shutil.rmtree(base, ignore_errors=True)
