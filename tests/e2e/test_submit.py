import json
import os
from pathlib import Path

import pytest
from harness import slow_after_first, tree, until

AWKWARD = ["a b", "it's", '"q"', "$(touch ~/ran)", "`touch ~/ran`", "-rf", "é 训", "#x", "a\\b", "%j", ";", "*"]


def test_what_submit_prints(lab):
    job = lab.submit("entrypoint: pwd")
    assert (job["name"], job["cluster"]) == ("project", "lab")
    lab.jsub("wait")
    assert Path(job["log"]).read_text() == job["workdir"] + "\n"
    assert int(lab.jsub("submit").stdout) == int(job["id"]) + 1
    assert tree(lab.project) == {"jsub.yaml"}
    assert lab.root.stat().st_mode & 0o777 == 0o700


def test_a_dry_run_is_the_real_script_and_needs_no_network(lab):
    job = lab.submit("entrypoint: ls\njob: {general: [hold]}")
    lab.write({"new.txt": "x"})
    lab.close_masters()
    lab.ssh_config.write_text("Port 1\nHostName 127.0.0.1\n")
    result = lab.jsub("submit", "--dry-run")
    assert result.stdout == lab.cluster.run("scontrol", "write", "batch_script", job["id"], "-")
    assert "1 file (1 B) of 2: new.txt" in result.stderr


def test_options_reach_slurm_intact(lab):
    lab.write({"jsub.yaml": """
        entrypoint: ls
        job:
          name: loses
          general:
            - job-name=wins
            - nodelist=node[1,2]
            - exclusive
            - --nodes=2
            - -c 4
            - mem = 4G
            - time: 12:00:00
            - comment="a #b"
            - hold
        """})
    result = lab.jsub("submit")
    shown = lab.cluster.run("scontrol", "show", "job", result.stdout.strip())
    for fact in ["JobName=wins", "ReqNodeList=node[1-2]", "OverSubscribe=NO", "NumNodes=2", "CPUs/Task=4",
                 "MinMemoryNode=4G", "TimeLimit=12:00:00", "Comment=a #b"]:
        assert fact in shown
    assert "Time limit: 12 hours" in result.stderr
    assert lab.jsub("submit", "--dry-run").stdout.count("job-name") == 1

    job = lab.submit("entrypoint: ls\njob: {general: {mem: 4G, exclude: 'node1,node2', hold: true}}",
                     "-s", "mem-per-cpu=1G", "-s", "exclude=node1")
    shown = lab.cluster.run("scontrol", "show", "job", job["id"])
    assert "MinMemoryCPU=1G" in shown and "ExcNodeList=node1\n" in shown


@pytest.mark.slow
def test_the_job_file_beats_the_sites_variables_and_leaves_the_rest(lab):
    lab.remote_write({".bash_profile": "export SBATCH_PARTITION=cpu SBATCH_MEM_PER_NODE=9G SBATCH_QOS=short "
                                       "SBATCH_TIMELIMIT=7 SBATCH_OUTPUT=/dev/null SBATCH_WAIT=1\n"})
    assert lab.run("entrypoint: echo $SLURM_JOB_PARTITION $SLURM_MEM_PER_CPU $SLURM_JOB_QOS\n"
                   "job: {general: [partition=gpu, mem-per-cpu=100M]}") == "gpu 100 short\n"


def test_a_bad_job_file_is_refused_before_anything_is_sent(local_lab):
    message = local_lab.refused("entrypoint: ls\nenvironment:\n  channel: conda-forge\n", status=2)
    assert "jsub.yaml:3:3" in message and "'channels'" in message and not local_lab.root.exists()


def test_an_unknown_partition(lab):
    message = lab.refused("entrypoint: ls", "-s", "partition=gpus")
    assert "it has cpu, gpu" in message and "-s partition=gpu`" in message and len(message.splitlines()) == 2
    assert lab.own_jobs() == []


@pytest.mark.slow
def test_other_rejections_give_slurms_reason(lab):
    assert "Temporary disk specification" in lab.refused("entrypoint: ls", "-s", "tmp=9T")
    assert "--frobnicate" in lab.refused(None, "-s", "frobnicate=1", status=2)
    assert [row for row in lab.json("ps") + lab.json("ps", "-a") if row["id"] in lab.new_jobs()] == []


@pytest.mark.slow
def test_advice_from_plugins_is_not_taken_for_the_id(lab):
    lab.wrap("sbatch", """
        echo "You have 4000 core hours"; echo "sbatch: error: 17 is a prime" >&2; echo 99 >&2
        $real "$@"
        echo "2 jobs are ahead"
        """)
    lab.write({"jsub.yaml": "entrypoint: ls"})
    result = lab.jsub("submit")
    assert {result.stdout.strip()} == lab.new_jobs()
    assert "4000 core hours" in result.stderr and "17 is a prime" in result.stderr


@pytest.mark.parametrize("order", slow_after_first(['$real "$@"; CUT', 'CUT; $real "$@"']))
def test_a_lost_reply_still_gives_one_job(lab, order):
    cut = "[[ -e ~/cut ]] || { touch ~/cut; until [[ -e ~/go ]]; do sleep 0.05; done; }"
    lab.wrap("sbatch", order.replace("CUT", cut))
    lab.write({"jsub.yaml": "entrypoint: echo ran"})
    submit = lab.start("submit")
    until((lab.home / "cut").exists)
    lab.close_masters()
    assert "connection broke" in submit.stderr.readline()
    lab.remote_write({"go": ""})
    assert {submit.stdout.read().strip()} == lab.new_jobs() and submit.wait() == 0
    assert lab.jsub("logs", "-f").stdout == "ran\n"


@pytest.mark.slow
def test_a_named_cluster_is_passed_on_exactly_when_the_submit_named_one(lab):
    for command in ["squeue", "scancel"]:
        lab.wrap(command, f'echo "{command} $*" >>~/calls; exec $real "$@"')
    plain = lab.submit("entrypoint: ls", "-s", "hold")
    lab.jsub("cancel", plain["id"])
    assert "--clusters" not in (lab.home / "calls").read_text()

    named = lab.submit(None, "-s", "hold", "-s", "clusters=lab")
    assert named["id"].isdigit() and lab.ps(named)["state"] == "PENDING"
    lab.jsub("cancel", named["id"])
    assert f"scancel --clusters=lab {named['id']}" in (lab.home / "calls").read_text()
    assert lab.ps(named)["state"] == "CANCELLED"


def test_awkward_names_arrive_intact_and_run_nothing(lab):
    name = "-" + " ".join(AWKWARD).replace("~/", "")
    lab.project = lab.project.parent / name
    files = [word.replace("~/", "") for word in AWKWARD] + ["new\nline", "-d/--x", os.fsdecode(b"latin\xe9")]
    lab.write({file: file.encode(errors="replace") for file in files})
    lab.write({"show.py": "import json, os, sys; print(json.dumps([os.environ['V'], *sys.argv[1:]]))"})
    job = lab.submit("entrypoint: python3 show.py\njob:\n  env:\n    - V=$(touch ~/ran) `touch ~/ran` it is\n",
                     "-s", "output=%x-%j", "-s", f"comment={' '.join(AWKWARD[:5])}", "--", *AWKWARD, "")
    lab.jsub("wait")
    assert json.loads(lab.jsub("logs").stdout) == ["$(touch ~/ran) `touch ~/ran` it is", *AWKWARD, ""]
    assert tree(job["workdir"]) == tree(lab.project)
    assert lab.ps(job)["name"] == lab.cluster.field(job["id"], "Name") == name
    assert lab.cluster.field(job["id"], "Comment") == " ".join(AWKWARD[:5])
    assert not list(lab.folder.rglob("ran"))


@pytest.mark.slow
def test_a_secret_reaches_the_job_and_shows_nowhere_else(lab):
    secret = "s3cret-4f2a 'with' $(all)\nsorts"
    lab.write({"jsub.yaml": """
        entrypoint:
          - printf %s "$KEY" | rev > reversed; echo started
          - until [ -e go ]; do sleep 0.05; done
        job:
          env: [KEY]
        """})
    assert "export KEY=" in lab.refused(status=2)
    said = [lab.jsub("submit", "-v", flag, env={"KEY": secret}) for flag in ["--dry-run", "--json"]]
    job = json.loads(said[1].stdout)
    lab.wait_for_log(job, "started")
    assert (Path(job["workdir"]) / "reversed").read_text().split("\n") == [line[::-1] for line in secret.split("\n")]
    assert "s3cret-4f2a" not in str(said) + lab.cluster.run("ps", "-eww", "-o", "args")

    found = lab.cluster.run("grep", "-rls", "s3cret-4f2a", lab.folder, lab.cluster.folder, check=False).splitlines()
    assert [(Path(path).name, os.stat(path).st_mode & 0o777) for path in found] == [("secrets", 0o600)]
    assert not any(b"s3cret" in path.read_bytes() for path in (lab.folder / "laptop").rglob("*") if path.is_file())
    until(lambda: "HOME=" in lab.cluster.run("sacct", "-j", job["id"], "--env-vars"))
    assert "s3cret" not in lab.cluster.run("sacct", "-j", job["id"], "--env-vars")

    (Path(job["workdir"]) / "go").touch()
    lab.jsub("wait")
    lab.cluster.control("forget")
    lab.jsub("ps")
    assert not Path(found[0]).exists()
