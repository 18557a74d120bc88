"""Jobs on the stand-in for Google Cloud: what they rent, how they end, and what is left of them."""

import json
import re

import pytest
from harness import copy_example, tree, until
from harness.cloud_lab import CloudLab

# It takes one step in each attempt, saves it, and waits unless that was the third.
STEPPING = """
    import os, time
    step = int(open("checkpoint").read()) if os.path.exists("checkpoint") else 0
    print("from", step)
    with open("draft", "w") as draft:
        draft.write(str(step + 1))
    os.replace("draft", "checkpoint")
    with open("history.csv", "a") as history:
        print(step, file=history, flush=True)
        time.sleep(600 if step < 2 else 0)
    print("finished")
    """


def stored(lab, ending):
    return next((content for name, content in lab.objects().items() if name.endswith(ending)), None)


def preempt(lab, warning="metadata"):
    """Google gives 30 seconds, of which this leaves as many as the VM needs."""
    (vm,) = lab.cloud.batch.vms()
    if warning == "shutdown":
        vm.shut_down()
    vm.is_preempted = bool(warning)
    until(lambda: not warning or re.match(b"state=(REQUEUED|PREEMPTED)", stored(lab, "state/task")), "its last record")
    vm.end(50001)
    until(lambda: vm not in lab.cloud.batch.vms(), "the VM to go")


def test_a_job_says_what_it_rents_and_a_second_laptop_has_all_of_it(cloud_lab, base, network, discovery):
    lab = cloud_lab
    lab.write({"jsub.yaml": "entrypoint: [echo GPUs $CUDA_VISIBLE_DEVICES, echo loss=3 | tee made, 'ls %s']"
                            % lab.project})
    done = lab.jsub("submit", "-f", "-s", "gres=gpu:t4:2", "-s", "spot", "-s", "partition=gpu", status=2)
    assert done.stdout.startswith("GPUs 0,1\nloss=3\nls: cannot access")
    assert "1 spot VM of the type n1-standard-4 with 2 t4 GPUs, for at most 12 hours 15 minutes" in done.stderr
    assert "sets no `time`, so it gets 12 hours" in done.stderr and "rents a VM for each job: partition" in done.stderr
    until(lab.cloud.batch.is_idle)
    lab.jsub("ps")
    lab.cloud.batch.jobs.clear()
    with CloudLab(base, network, discovery, lab.cloud) as other:
        other.init()
        assert [(row["id"], row["state"], row["exit_code"]) for row in other.json("ps")] == [("1", "FAILED", 2)]
        assert other.json("results", "1")[0]["metrics"] == {"loss": 3}
        assert other.jsub("cat", "-j", "1", "made").stdout == "loss=3\n"
        assert other.jsub("logs", "1", "--tail", "2").stdout == "".join(done.stdout.splitlines(True)[-2:])
        assert other.json("rerun", "1")["id"] == "2" and lab.submit()["id"] == "3"


def test_a_dry_run_shows_the_request_with_no_network(fresh_cloud, discovery):
    laptop = fresh_cloud
    laptop.write({"jsub.yaml": "entrypoint: ls\njob: {general: [time=2:00:00, mem=100G], env: KEY}",
                  "../.config/jsub/config.yaml":
                  "clusters: {cloud: {scheduler: google-batch, project: p, region: us-east1, bucket: b}}"})
    request = laptop.json("submit", "-C", "cloud", "--dry-run", "-s", "gres=gpu:a100:1", "--sweep", "seed=1..1000",
                          "--sweep-as", "flags", "--max-parallel", "8", "-s", "disk=1T")["request"]
    assert not laptop.cloud.requests and not (laptop.folder / "asked").exists()
    discovery["batch"].check(request, {"$ref": "Job"}, "job", is_request=True)
    (group,), (instance,) = request["taskGroups"], request["allocationPolicy"]["instances"]
    assert (group["taskCount"], group["parallelism"], group["taskSpec"]["maxRunDuration"]) == ("1000", "8", "8100s")
    assert instance["installGpuDrivers"] and instance["policy"] == {
        "machineType": "a2-highgpu-2g", "provisioningModel": "STANDARD",
        "bootDisk": {"image": "batch-debian", "sizeGb": "1024"}}


@pytest.mark.slow
def test_what_cannot_run_is_refused_before_anything_is_rented(cloud_lab):
    for job_file, words in [("job: {general: time=0}", "run for over 13 days"),
                            ("job: {general: output=/tmp/log}", "would be lost with the VM"),
                            ("job: {general: begin=noon}", "be held"),
                            ("job: {workdir: shared}\nsweep: {n: 1..2}", "share a work folder"),
                            ("job: {module: cuda}", "load modules"),
                            ("environment: {venv: ~/venv}", "that jsub has not built"),
                            ("environment: {container: 'oras://a/b'}", "an image of Apptainer's"),
                            ("datasets: ['hf://a/b']", "Hugging Face"),
                            ("datasets: ['gs://thesis-jobs']", "the job's own files"),
                            ("jobs: {a: {entrypoint: ls}, b: {entrypoint: ls}}", "pipeline")]:
        start = "" if "jobs:" in job_file else "entrypoint: echo $n\n"
        assert words in cloud_lab.refused(start + job_file, status=2)
    assert "--micromamba" in cloud_lab.refused("entrypoint: ls\nenvironment: {dependencies: numpy}")
    assert "no dataset 'absent'" in cloud_lab.refused("entrypoint: ls\ndatasets: [{path: absent}]")
    assert cloud_lab.submit("entrypoint: ls")["id"] == "1"


@pytest.mark.slow
def test_a_job_goes_to_the_cloud_only_if_no_other_cluster_takes_it_and_can_be_moved_there(cloud_lab):
    job = cloud_lab.submit("entrypoint: echo ran", "-C", "cloud,local")
    cloud_lab.jsub("wait", "local:1")
    assert job["cluster"] == "local" and not cloud_lab.cloud.batch.jobs
    assert cloud_lab.jsub("rerun", "local:1", "-C", "cloud", "-f").stdout == "ran\n"


@pytest.mark.slow
def test_the_hello_and_sweep_examples(cloud_lab):
    lab = cloud_lab
    copy_example("hello", lab.project)
    assert lab.run(None, "-s", "nodes=1").startswith("Hello, world, from task 0 of 1 on vm-")
    assert lab.jsub("cat", "greeting.txt").stdout == "Hello, world\n"
    copy_example("sweep", lab.project)
    lab.jsub("submit", "--download")
    found = [json.loads(path.read_text()) for path in lab.project.glob("jsub-results/*/*/loss.json")]
    assert sorted((one["lr"], one["seed"]) for one in found) == [(lr, n) for lr in (0.01, 0.1) for n in (1, 2, 3)]
    assert lab.json("results", "--sort", "loss")[0]["metrics"]["loss"] == round(min(one["loss"] for one in found), 4)


@pytest.mark.slow
@pytest.mark.first
def test_the_resume_example(cloud_lab):
    copy_example("resume", cloud_lab.project)
    assert re.search(r"step 0\n.*saved.*attempt 2.*saved.*attempt 3.*finished\n", cloud_lab.run(), re.DOTALL)


@pytest.mark.slow
@pytest.mark.parametrize("warning", ["metadata", "shutdown"])
def test_preempted_twice_a_job_finishes_from_its_checkpoint(cloud_lab, warning):
    lab = cloud_lab
    lab.write({"step.py": STEPPING, "sent": ""})
    job = lab.submit("entrypoint: [rm sent, mkdir empty, 'export MADE=$KEY-2; echo 1 >>~/own', python3 step.py,"
                     " ls -d empty s*, 'echo $MADE | rev; cat history.csv ~/own']\n"
                     "job: {resume: {times: 1}, env: KEY, general: [spot]}", env={"KEY": "s3cret"})
    follower = lab.start("logs", "-f")
    lab.wait_for_output(job, "from 0")
    preempt(lab, warning)
    # With no warning, only the periodic upload has the checkpoint.
    until(lambda: stored(lab, "work/history.csv") == b"0\n1\n" and b"from 1" in stored(lab, ".out"))
    assert stored(lab, "/progress") and not any(b"s3cret" in content for content in lab.objects().values())
    assert "s3cret" not in str([job.resource for job in lab.cloud.batch.jobs.values()])
    ((secret, _, _),) = lab.cloud.project.secrets.values()
    assert 2 * 86400 < int(secret["ttl"][:-1]) <= 16 * 86400
    preempt(lab, warning=None)

    lines = [line for line in follower.communicate()[0].splitlines() if line and not re.match("jsub:|Term", line)]
    assert lines == ["from 0", "=== jsub: attempt 2 ===", "from 1", "=== jsub: attempt 3 ===", "from 2", "finished",
                     "empty", "step.py", "2-terc3s", "0", "1", "2", "1"]
    assert follower.returncode == 0 and not lab.cloud.project.secrets
    until(lab.cloud.batch.is_idle)
    assert (lab.ps(job)["state"], lab.ps(job)["restarts"]) == ("COMPLETED", 2)


@pytest.mark.slow
@pytest.mark.parametrize("stop", ["metadata", "shutdown", "cancel"])
def test_a_checkpoint_that_is_half_written_replaces_no_whole_one(cloud_lab, stop):
    lab = cloud_lab
    lab.write({"save.py": """
        import os, subprocess, time
        if not os.path.exists("model.pt"):
            for name in ["model.pt", "old.pt"]:
                open(name, "wb").write(b"\\0whole")
            while subprocess.run(["grep", "-q", "is stored", "log.txt"]).returncode:
                time.sleep(0.1)
            os.remove("old.pt")
            files = [open(name, "wb", buffering=0) for name in ["model.pt", "new.pt"]]
            [file.write(b"\\0half") for file in files]
            print("saving")
            time.sleep(600)
        print({name: open(name).read()[1:] for name in sorted(os.listdir()) if name.endswith(".pt")})
        """})
    job = lab.submit("entrypoint: [touch log.txt, python3 save.py]\njob: {general: spot}")
    until(lambda: stored(lab, "work/model.pt") and stored(lab, "work/old.pt"))
    next(lab.cloud.batch.vms()[0].disk.rglob("log.txt")).write_text("is stored")
    lab.wait_for_output(job, "saving")
    if stop == "cancel":
        lab.jsub("cancel", job["id"])
        lab.jsub("rerun", "--continue")
    else:
        preempt(lab, stop)
    new = "'new.pt': 'half', " * (stop == "cancel")
    assert lab.jsub("logs", "-f").stdout.endswith(f"{{'model.pt': 'whole', {new}'old.pt': 'whole'}}\n")


@pytest.mark.slow
def test_what_a_program_saves_on_its_term_is_stored(cloud_lab):
    job = cloud_lab.submit("entrypoint: cat saved || { trap 'printf \"\\\\0at last\" >saved; exit' TERM; echo up; "
                           "while :; do sleep 0.1; done; }")
    cloud_lab.wait_for_output(job, "up")
    preempt(cloud_lab)
    assert cloud_lab.jsub("logs", "-f").stdout.endswith("\0at last")


@pytest.mark.slow
@pytest.mark.parametrize("handler", ["signal.signal(15, lambda *_: (db.close(), os._exit(0)))", ""])
def test_a_database_and_the_file_that_counts_its_rows_stay_in_step(cloud_lab, handler):
    cloud_lab.write({"fill.py": f"""
        import os, signal, sqlite3, time
        db, done = sqlite3.connect("db"), os.path.exists("done")
        db.execute("create table if not exists rows (n)")
        {handler}
        if not done:
            db.execute("insert into rows values (1)"), db.commit(), open("done", "w").close()
        print("rows", *db.execute("select count(*) from rows").fetchone())
        time.sleep(0 if "SLURM_RESTART_COUNT" in os.environ else 600)
        """})
    cloud_lab.wait_for_output(cloud_lab.submit("entrypoint: python3 fill.py"), "rows 1")
    preempt(cloud_lab)
    assert cloud_lab.jsub("logs", "-f").stdout.endswith("===\nrows 1\n")


@pytest.mark.slow
def test_a_resumed_job_has_what_its_finished_commands_added_to_a_dataset(cloud_lab):
    lab = cloud_lab
    lab.write({"../data/raw": "raw\n"})
    lab.jsub("upload", "../data")
    job = lab.submit("""
        entrypoint: [cd $JSUB_DATASET_DATA, echo made >>cache,
                     'test -n "$SLURM_RESTART_COUNT" || { echo up; sleep 600; }', cat raw cache]
        job: {resume: {times: 1}}
        datasets: [{path: data}]
        """)
    lab.wait_for_output(job, "up")
    preempt(lab)
    assert lab.jsub("logs", "-f").stdout.endswith("===\nraw\nmade\n")


@pytest.mark.slow
def test_packed_cells_end_by_themselves_and_do_not_run_again(cloud_lab):
    lab = cloud_lab
    job = lab.submit("entrypoint: echo . >>count; test $n$SLURM_RESTART_COUNT = 2 && sleep 600; exit $((n % 2))\n"
                     "job: {log: '${JSUB_WORKDIR}/log'}", "--sweep", "n=0..2", "--pack", "3")
    until(lambda: [row["state"] for row in lab.json("ps", job["id"])] == ["COMPLETED", "FAILED", "RUNNING"])
    preempt(lab, warning=None)
    lab.jsub("wait", status=1)
    assert [row["state"] for row in lab.json("ps", job["id"])] == ["COMPLETED", "FAILED", "COMPLETED"]
    assert [lab.jsub("cat", "-j", f"1_{n}", "count").stdout for n in range(3)] == [".\n", ".\n", ".\n.\n"]
    assert lab.run("entrypoint: mkdir /mnt/thesis-jobs/out; echo 1 | tee /mnt/thesis-jobs/out/a\n"
                   "job: {log: '${JSUB_WORKDIR}/log'}") == lab.jsub("cat", "gs://thesis-jobs/out/a").stdout == "1\n"


@pytest.mark.slow
def test_each_way_to_lose_a_vm_has_its_state(cloud_lab):
    lab = cloud_lab
    for end, state, cause in [(preempt, "PREEMPTED", "preempted"),
                              (lambda _: lab.cloud.batch.vms()[0].end(50002), "NODE_FAIL", "node-failure"),
                              (lambda _: lab.cloud.batch.vms()[0].end(50005), "TIMEOUT", "time-limit")]:
        lab.wait_for_output(lab.submit("entrypoint: echo up; sleep 600", "-s", "no-requeue"), "up")
        end(lab)
        assert lab.jsub("wait", status=None).returncode != 0
        assert (lab.json("ps")[-1]["state"], lab.json("why")["cause"]) == (state, cause)
        until(lab.cloud.batch.is_idle)


@pytest.mark.slow
def test_a_job_that_outstays_its_time_or_kills_its_shell_leaves_its_files_and_no_vm(cloud_lab):
    lab = cloud_lab
    lab.run("entrypoint: echo 1 >made; setsid sleep 600 & sleep 600", "-s", "time=0:02", status=None)
    lab.run("entrypoint: echo 2 >made; sleep 600 & kill -KILL 0", status=None)
    assert [row["state"] for row in lab.json("ps")] == ["TIMEOUT", "FAILED"]
    assert [lab.jsub("cat", "-j", id, "made").stdout for id in "12"] == ["1\n", "2\n"]
    until(lab.cloud.batch.is_idle)


@pytest.mark.slow
def test_results_of_any_name_and_kind_and_a_long_log_come_back(cloud_lab):
    lab = cloud_lab
    lab.write({"changed": "old", "same": "", "make.sh": r"""
        mkdir -p 'a b/é'; echo 1 >'a b/é/%41#?+'; echo 2 >$'line\nend'; echo 3 >line%0Aend
        ln -s changed link; echo new >changed
        printf '#!/bin/sh' >program; chmod +x program
        seq 400000; until test -e go; do sleep 0.1; done; seq 400001 500000
        """})
    job = lab.submit("entrypoint: bash make.sh")
    lab.wait_for_output(job, "400000")
    (next(lab.cloud.batch.vms()[0].disk.rglob("make.sh")).parent / "go").touch()
    assert lab.jsub("logs", "-f").stdout.split() == [str(number) for number in range(1, 500001)]
    assert any(request.method == "storage.objects.compose" for request in lab.cloud.requests)
    lab.write({"out/changed": "mine"})
    lab.jsub("download", "-j", job["id"], "out")
    out = lab.project / "out"
    (odd,) = out.glob("line%0Aend~*")
    assert (odd.read_text(), (out / "line%0Aend").read_text()) == ("2\n", "3\n")
    assert tree(out) == {"a b/é/%41#?+", "line%0Aend", odd.name, "link", "changed", "changed.local", "program", "go"}
    assert (out / "link").is_symlink() and (out / "link").read_text() == "new\n"
    assert (out / "program").stat().st_mode & 0o100
    assert lab.json("download", "-j", job["id"], "out")["files"] == 0
    assert lab.jsub("rerun", "--continue", "-f").returncode == 0 and "work/line%0Aend" in str(lab.objects().keys())


@pytest.mark.slow
def test_clean_frees_only_what_is_named_or_needed_by_no_run(cloud_lab):
    lab = cloud_lab
    lab.run("entrypoint: echo $n | tee kept >model.pt", "--sweep", "n=0..1")
    lab.write({"more": "code"})
    lab.run()
    lab.jsub("clean", "1_0", "--yes")
    lab.jsub("clean", "1", "--include", "*.pt", "--yes")
    assert lab.jsub("ls", "-j", "1").stdout == "1\n" and lab.jsub("ls", "-j", "1_1").stdout == "kept\n"
    for resource, _ in lab.cloud.storage.buckets["thesis-jobs"].values():
        resource["updated"] = "2020-01-01T00:00:00.000Z"
    assert lab.json("clean", "2", "--yes")["jobs"] == ["2"]
    assert sum("/packs/" in name for name in lab.objects()) == 1
    assert lab.run("entrypoint: cat more") == "code" and [row["id"] for row in lab.json("ps")] == ["1", "3"]
