"""rerun, diff, download -j and clean."""

import os
import shutil
import subprocess
import threading
from pathlib import Path

import pytest
from harness import tool, tree, until


@pytest.mark.slow
def test_rerun_failed_runs_just_those_cells_on_the_old_bytes(lab):
    lab.write({"code": "old\n"})
    job = lab.submit("entrypoint:\n- test -e ~/fixed -o $((n % 2)) = 1\n- echo $n $(cat code) $SLURM_MEM_PER_NODE",
                     "--sweep", "n=1..4", "--", "argument")
    lab.jsub("wait", status=1)
    lab.write({"code": "new\n", "jsub.yaml": "broken: ["})
    shutil.rmtree(lab.folder / "laptop/.cache")
    lab.remote_write({"fixed": ""})
    log = lab.jsub("rerun", "--failed", "-f", "-s", "mem=300M").stdout
    assert sorted(line.split(" | ")[1] for line in log.splitlines()) == ["2 old 300 argument", "4 old 300 argument"]
    assert "nothing in job" in lab.jsub("rerun", "--failed", status=1).stderr
    assert lab.json("diff", f"{job['id']}_0", f"{job['id']}_1")["after"] == ["cell: n=2"]
    assert lab.jsub("rerun", "-f", f"{job['id']}_2").stdout == "3 old argument\n"


@pytest.mark.slow
def test_rerun_keeps_the_build_and_the_indexes_of_a_plain_array(conda_lab):
    lab = conda_lab
    job_file = ("entrypoint: tool; test $SLURM_ARRAY_TASK_ID != 5\njob: {general: 'array=3,5%%1'}\n"
                "environment: {name: a, channels: '%s', dependencies: tool}")
    first = lab.submit(job_file % lab.conda_channel({"tool=1": tool(1)}))
    lab.jsub("wait", status=1)
    lab.submit("entrypoint: tool\nenvironment: {name: a, channels: '%s', dependencies: tool=2}"
               % lab.conda_channel({"tool=2": tool(2)}))
    again = lab.json("rerun", "--failed", first["id"])
    assert lab.jsub("logs", "-f", status=1).stdout.startswith("tool 1\n") and lab.ps(again)["id"].endswith("_5")


@pytest.mark.slow
def test_diff_shows_code_options_and_commit(lab):
    lab.write({"train.py": "rate = 1\n", "gone": "x\n", "same": "x\n", "jsub.yaml": "entrypoint: ls"})
    for words in [["init"], ["add", "."], ["commit", "-m", "Start"]]:
        lab.git(*words)
    first = lab.submit(None, "-s", "mem=1G")
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=lab.project, text=True).strip()
    lab.write({"train.py": "rate = 2\n", "new é": "y\n"})
    (lab.project / "gone").unlink()
    second = lab.submit(None, "-s", "mem=2G")
    assert [(lab.ps(job)["commit"], lab.ps(job)["dirty"]) for job in (first, second)] == [
        (commit, False), (commit, True)]

    shown = lab.jsub("diff", first["id"], second["id"]).stdout
    assert {"- option: mem=1G", "+ option: mem=2G", "-rate = 1", "+rate = 2"} <= set(shown.splitlines())
    changes = [{"path": "gone", "change": "removed"}, {"path": "new é", "change": "added"},
               {"path": "train.py", "change": "changed"}]
    assert lab.json("diff", first["id"], second["id"])["files"] == lab.json("diff", first["id"])["files"] == changes
    lab.git("commit", "-m", "Remove a file", "gone")
    assert lab.ps(lab.submit())["dirty"]
    assert lab.json("diff", second["id"])["files"] == [] and lab.jsub("diff", first["id"], first["id"]).stdout == ""


def test_download_fetches_what_a_job_made_or_changed_also_while_it_runs(host_lab):
    lab = host_lab
    lab.write({"kept": "", "edited": "a", "src/moved": "", "-odd\nname": ""})
    job = lab.submit("""
        entrypoint:
          - printf b > edited; mv src renamed; mkdir out; cp -p kept out/a.json; ln -s /etc link; touch '#x y'
          - echo ready; until [ -e ~/go ]; do sleep 0.05; done; touch out/b.pt
        """)
    lab.wait_for_log(job, "ready")
    lab.jsub("download", "-j", job["id"], "../all")
    assert tree(lab.project / "../all") - {"-odd\nname"} == {"edited", "renamed/moved", "out/a.json", "link", "#x y"}
    lab.remote_write({"go": ""})
    lab.jsub("wait")
    lab.jsub("download", "--job", job["id"], "--include", "out", "--include", "!*.pt", "../some")
    assert tree(lab.project / "../some") == {"out/a.json"} and (lab.project / "edited").read_text() == "a"
    lab.jsub("download", "-j", job["id"], "--include", "out/", "../all")
    assert lab.json("download", "-j", job["id"], "--include", "out/", "../all")["files"] == 0
    assert (lab.project / "../all/out/b.pt").exists()


@pytest.mark.slow
def test_clean_asks_and_removes_only_what_can_be_made_again(lab):
    lab.remote_write({"outside/code": "precious"})
    lab.write({"src/code": "source\n", "lib/code": "", "edited": ""})
    job = lab.submit("entrypoint: cat src/code; echo x | tee result >> edited; rm -r lib; ln -s ~/outside lib")
    lab.jsub("wait")
    before = tree(job["workdir"])
    lab.cluster.run("chmod", "g+r", Path(job["workdir"]).with_name("unpacked"))
    assert "unchanged source" in lab.jsub("clean").stdout and tree(job["workdir"]) == before
    for answer, left in [("n", before), ("y", {"result", "edited", "lib"})]:
        terminal = lab.terminal("clean")
        terminal.expect("[y/N]")
        terminal.type(answer + "\n")
        terminal.finish()
        assert tree(job["workdir"]) == left
    assert (lab.home / "outside/code").read_text() == "precious"
    assert "nothing to clean" in lab.jsub("clean").stderr
    assert lab.jsub("rerun", "-f").stdout == "source\n"
    lab.jsub("requeue", job["id"])
    assert lab.jsub("logs", "-f", job["id"]).stdout.count("source\n") == 2
    assert (Path(job["workdir"]) / "edited").read_text() == "x\nx\n"


@pytest.mark.slow
def test_results_go_only_when_named_or_old_and_take_their_packs_and_builds_along(conda_lab):
    lab = conda_lab
    channel = lab.conda_channel({"tool=1": tool(1), "tool=2": tool(2)})
    job_file = f"entrypoint: tool; ln -s ~/channel link\nenvironment: {{channels: '{channel}', dependencies: tool=%d}}"
    first, second = lab.submit(job_file % 1), lab.submit(job_file % 2)
    held = lab.submit(None, "-s", "hold")
    lab.jsub("wait", first["id"], second["id"])
    assert "has not ended" in lab.jsub("clean", "-y", held["id"], status=1).stderr
    assert lab.json("clean", "-y", "--older-than", "1d")["runs"]["count"] == 0
    report = lab.json("clean", "--yes", first["id"])
    assert [report[kind]["count"] for kind in ("runs", "packs", "environments")] == [1, 1, 1]
    assert lab.json("clean", "-y", "--older-than", "0d")["jobs"] == [second["id"]]
    lab.jsub("release", held["id"])
    assert lab.jsub("logs", "-f", held["id"]).stdout == "tool 2\n" and (lab.home / "channel/noarch").exists()
    assert lab.run(job_file % 1) == "tool 1\n"


@pytest.mark.slow
def test_clean_while_jobs_are_submitted_queued_and_running_breaks_none(lab):
    lab.write({"base": os.urandom(300_000)})
    job_file = "entrypoint: until [ -e ~/go ]; do sleep 0.1; done; cat code; wc -c <base"
    done, failures = threading.Event(), []

    def keep_cleaning():
        while not done.is_set():
            result = lab.jsub("clean", "--yes", status=None)
            failures.extend([result.stderr] if result.returncode else [])

    cleaner = threading.Thread(target=keep_cleaning)
    cleaner.start()
    try:
        jobs = []
        for i in range(12):
            lab.write({"code": f"{i}\n"})
            jobs.append(lab.submit(job_file, *(["-s", "hold"] if i % 2 else []))["id"])
        (lab.home / "go").touch()
        lab.jsub("release", *jobs[1::2])
        lab.jsub("wait", *jobs)
    finally:
        done.set()
        cleaner.join()
    lab.jsub("clean", "--yes")
    jobs += [lab.json("rerun", job)["id"] for job in jobs]
    assert [lab.jsub("logs", "-f", job).stdout for job in jobs] == [f"{i}\n300000\n" for i in range(12)] * 2
    assert failures == []


@pytest.mark.slow
def test_an_archive_that_clean_takes_in_the_middle_of_a_submit_is_sent_again(lab):
    lab.wrap("mkdir", '[[ $* != */state || -e ~/taken ]] || { touch ~/taken; until rm ~/jsub/packs/*; do :; done; }\n'
                      'exec $real "$@"')
    assert lab.run("entrypoint: cat jsub.yaml") == "entrypoint: cat jsub.yaml" and (lab.home / "taken").exists()


@pytest.mark.parametrize("flag", ["--dry-run", "--yes"])
def test_a_clean_whose_connection_breaks_removes_no_more_than_it_would_have(local_lab, flag):
    lab = local_lab
    ended = [lab.submit("entrypoint: echo result >made") for _ in range(2)]
    lab.jsub("wait", *[job["id"] for job in ended])
    lab.submit("entrypoint: ls", "--after", ended[1]["id"], "-s", "hold")
    lab.wrap("du", 'ps -o sid= $$ >~/session; until [[ -e ~/go ]]; do sleep 0.05; done; exec $real "$@"')

    cleaner = lab.start("clean", flag, *[job["id"] for job in ended])
    session = until(lambda: (lab.home / "session").exists() and (lab.home / "session").read_text().strip())
    cleaner.kill()
    cleaner.wait()
    (lab.home / "go").touch()
    until(lambda: subprocess.run(["pgrep", "-r", "R,S,D", "-s", session], capture_output=True).returncode == 1)
    assert [Path(job["workdir"], "made").exists() for job in ended] == [flag == "--dry-run", True]
