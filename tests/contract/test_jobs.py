"""One job: submit, ps, wait, logs, why, stats, diff, rerun and clean."""

import re

import pytest
from harness import tree
from harness.programs import sampled


def test_a_job_runs_frozen_code_and_is_fetched_compared_rerun_and_removed(user):
    user.write({"word": "old\n"})
    job = user.submit("entrypoint: [cat word, echo $KEY >made]\njob: {env: KEY}", env={"KEY": "s3cret"})
    user.write({"word": "new\n"})
    assert user.jsub("logs", "-f").stdout == "old\n" and "+new" in user.jsub("diff", job["id"]).stdout
    user.jsub("download", "-j", job["id"], "out")
    assert tree(user.project / "out") == {"made"} and (user.project / "out/made").read_text() == "s3cret\n"

    user.jsub("clean", "--yes")
    assert user.jsub("rerun", "-f", env={"KEY": "x"}).stdout == "old\n"
    first, second = user.own_jobs()
    assert [(row["state"], row["exit_code"]) for row in (first, second)] == [("COMPLETED", 0)] * 2
    assert user.json("clean", job["id"], "--yes")["jobs"] == [first["id"]]
    assert [row["id"] for row in user.own_jobs()] == [second["id"]]


def test_a_failure_is_explained(user):
    user.write({"jsub.yaml": "entrypoint: python3 -c 'import sklearn'"})
    said = user.jsub("submit", "-f", status=1).stderr
    assert "jsub add scikit-learn" in said and user.json("why")["cause"] == "missing-import"
    assert [(row["state"], row["exit_code"]) for row in user.json("wait", status=1)] == [("FAILED", 1)]


def test_a_killed_program_has_failed_and_its_errors_have_a_log_of_their_own(user):
    user.run("entrypoint: echo odd >&2; kill -KILL $BASHPID\njob: {general: error=err-%j}", status=137)
    assert "odd" in user.jsub("logs").stderr and user.json("ps")[-1]["state"] == "FAILED"


def test_stats_shows_what_a_live_job_uses(user):
    user.write({"use.py": 'import time; held = b"x" * (200 << 20); time.sleep(600)'})
    job = user.submit("entrypoint: python3 use.py")
    sampled(user, job, 1, lambda node: 200 < node["peak_memory_mib"] < 260)


@pytest.mark.slow
def test_ranks_know_each_other_and_the_first_failure_ends_all(user):
    log = user.run("""
        entrypoint: echo $RANK $LOCAL_RANK $SLURM_PROCID $WORLD_SIZE $SLURM_NTASKS $MASTER_ADDR:$MASTER_PORT
        job: {general: [nodes=1, ntasks=3]}
        """)
    (place,) = set(re.findall(r"\S+:\d+", log))
    assert sorted(log.splitlines()) == [f"{rank} {rank} {rank} 3 3 {place}" for rank in range(3)]
    user.run("entrypoint: test $RANK = 1 && exit 7 || sleep 600", "-s", "ntasks=2", "-s", "nodes=1", status=7)
    log = user.run("entrypoint: [echo once, srun -l -n 2 printenv SLURM_PROCID]", "-s", "ntasks=3", "-s", "nodes=1")
    assert sorted(log.splitlines()) == ["0: 0", "1: 1", "once"]


@pytest.mark.needs("several nodes")
def test_a_job_runs_on_each_of_its_nodes(user):
    log = user.run("entrypoint: echo $RANK $SLURMD_NODENAME", "-s", "nodes=2")
    ranks, nodes = zip(*sorted(map(str.split, log.splitlines())))
    assert ranks == ("0", "1") and len(set(nodes)) == 2


@pytest.mark.needs("everyone's jobs")
def test_everyones_jobs_include_the_users(user):
    job = user.submit("entrypoint: sleep 600")
    assert job["id"] in [row["id"] for row in user.json("ps", "--everyone")]
