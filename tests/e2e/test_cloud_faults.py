"""Google Cloud's setup, and the ways in which its APIs fail."""

import collections
import itertools
import json
import random
import re
import threading

import pytest
from cloud import project
from harness import tree, until
from harness.cloud_lab import BUCKET
from harness.fixtures import install_once

pytestmark = pytest.mark.slow


def test_init_prints_the_command_for_whatever_is_missing(fresh_cloud):
    lab, cloud = fresh_cloud, fresh_cloud.cloud
    cloud.project.disabled, cloud.project.user_lacks = {"batch", "secretmanager"}, {"batch.jobs.create"}
    cloud.project.user_lacks.add("iam.serviceAccounts.actAs")
    cloud.project.bindings.clear()
    del cloud.storage.buckets[BUCKET]
    said = lab.init(status=1).stderr
    for command in ["gcloud services enable batch.googleapis.com secretmanager.googleapis.com --project=thesis",
                    f"gcloud storage buckets create gs://{BUCKET} --project=thesis --location=us-east1",
                    "--member=user:$(gcloud config get account) --role=roles/batch.jobsEditor",
                    "--member=user:$(gcloud config get account) --role=roles/iam.serviceAccountUser",
                    f"thesis --member={project.VM_ACCOUNT} --role=roles/batch.agentReporter",
                    f"gs://{BUCKET} --member={project.VM_ACCOUNT} --role=roles/storage.objectAdmin"]:
        assert command in said
    cloud.project.__init__()
    cloud.storage.create_bucket(BUCKET)
    cloud.storage.bindings[BUCKET].append({"role": "roles/storage.objectViewer", "members": ["allUsers"]})
    assert f"gs://{BUCKET} is public" in lab.init(status=1).stderr
    assert lab.objects() == {} and "cloud" not in lab.jsub("config").stdout
    cloud.storage.bindings[BUCKET].pop()
    zone = lab.jsub("init", "--google", "thesis", "--region", "us-east1-b", "--bucket", BUCKET, status=2)
    assert "no region us-east1-b" in zone.stderr
    done = lab.init()
    assert "each job gets a VM in us-east1" in done.stdout and "--clear-soft-delete" in done.stderr


def test_the_token_is_cached_in_private_until_it_expires_or_is_refused(cloud_lab):
    lab = cloud_lab
    lab.run("entrypoint: 'true'")
    (cached,) = lab.folder.glob("laptop/.cache/jsub/tokens/*")
    assert cached.stat().st_mode & 0o777 == 0o600 and len((lab.folder / "asked").read_text().splitlines()) == 1
    assert "ya29" not in lab.jsub("-v", "ps").stderr

    job = lab.submit("entrypoint: echo up; until test -e go; do sleep 0.1; done; echo down")
    follower = lab.start("logs", "-f")
    assert follower.stdout.readline() == "up\n"
    with lab.cloud.lock:
        expired = list(lab.cloud.tokens)
        lab.log_in()
        for token in expired:
            del lab.cloud.tokens[token]
    (next(lab.cloud.batch.vms()[0].disk.rglob("jsub.yaml")).parent / "go").touch()
    assert follower.communicate()[0] == "down\n" and lab.ps(job)["state"] == "COMPLETED"
    assert len((lab.folder / "asked").read_text().splitlines()) == 2
    lab.cloud.tokens.clear()
    assert "gcloud auth login" in lab.jsub("ps", status=None).stderr


def test_short_pages_and_failing_requests_change_no_result(cloud_lab):
    lab, chance = cloud_lab, random.Random(1)
    lab.cloud.page_size = 2
    faults = [429, 500, 503, "cut before", "cut after", "cut midway"]
    lab.cloud.fault = lambda request: chance.choice(faults) if chance.random() < 0.1 else None
    lab.write({f"data/{number}": str(number) * 50_000 for number in range(5)})
    assert lab.json("upload", "data")["files"] == 5
    log = lab.run("entrypoint: cat $JSUB_DATASET_DATA/* >all; echo size=$(wc -c <all); test $n != 3\n"
                  "datasets: [{path: data}]", "--sweep", "n=0..4", status=1)
    assert log.count("size=250000") == 5
    assert [(row["state"], row["metrics"]) for row in lab.json("results")] == [
        ("FAILED" if n == 3 else "COMPLETED", {"size": 250000}) for n in range(5)]
    lab.jsub("download", "-j", "1", "out")
    assert {(lab.project / f"out/{n}/all").read_text() for n in range(5)} == {"".join(c * 50_000 for c in "01234")}
    assert len(tree(lab.project / "out")) == 6 and len(lab.cloud.batch.jobs) == 1


def test_while_batch_does_not_answer_no_job_looks_ended(cloud_lab):
    lab = cloud_lab
    job = lab.submit("entrypoint: echo up; sleep 600")
    lab.wait_for_output(job, "up")
    lab.cloud.fault = lambda request: 503 if request.method.startswith("batch.") else None
    assert [row["state"] for row in lab.json("ps", status=1)] == ["UNKNOWN"]
    assert "cannot reach Google's batch API" in lab.refused(status=None)
    lab.cloud.fault = lambda request: 429 if request.method.endswith("jobs.create") else None
    assert "Quota exceeded" in lab.refused()
    assert [row["state"] for row in lab.json("ps")] == ["RUNNING"]


@pytest.mark.parametrize("obstacle, words", [("stock-out", "no VM of this kind free in us-east1"),
                                             ("cloud-quota", "quota in us-east1 is too low")])
def test_why_explains_a_job_that_gets_no_vm(cloud_lab, obstacle, words):
    lab, batch = cloud_lab, cloud_lab.cloud.batch
    for gives_up, state in [(False, "COMPLETED"), (True, "BOOT_FAIL")]:
        batch.obstacle = obstacle
        job = lab.submit("entrypoint: echo $n", "--sweep", "n=1..2")
        assert {row["state"] for row in lab.json("ps", job["id"])} == {"PENDING"} and words in lab.jsub("why").stdout
        batch.end_obstacle(gives_up)
        lab.jsub("wait", status=int(gives_up))
        assert {row["state"] for row in lab.json("ps", job["id"])} == {state}
    assert lab.json("why")["cause"] == obstacle and words in lab.jsub("why").stdout
    batch.obstacle = obstacle
    lab.jsub("cancel", lab.submit()["id"])
    assert batch.is_idle()


def test_why_explains_a_missing_role(cloud_lab):
    lab = cloud_lab
    for roles, words in [([], "roles/batch.agentReporter"),
                         (["roles/batch.agentReporter"], "roles/storage.objectAdmin")]:
        lab.cloud.project.bindings = [{"role": role, "members": [project.VM_ACCOUNT]} for role in roles]
        lab.run("entrypoint: ls", status=1)
        assert lab.json("why")["cause"] == "missing-role" and words in lab.jsub("why").stdout
    lab.cloud.project.user_lacks = {"batch.jobs.create"}
    assert "'batch.jobs.create' denied" in lab.refused() and len(lab.json("ps")) == 2


def test_a_request_that_arrives_after_its_submit_was_given_up_runs_nothing(cloud_lab):
    lab, arrives = cloud_lab, threading.Event()
    lab.write({"jsub.yaml": "entrypoint: echo ran"})

    def delay(request):
        if request.method.endswith("jobs.create"):
            submit.kill()
            arrives.wait()

    lab.cloud.fault = delay
    submit = lab.start("submit")
    submit.wait()
    assert "it queued no job" in lab.jsub("ps").stderr
    arrives.set()
    until(lambda: lab.cloud.batch.jobs and lab.cloud.batch.is_idle())
    assert lab.json("ps", "-a") == [] and not any(name.endswith(".out") for name in lab.objects())


@pytest.mark.first
def test_200_submits_that_are_cut_at_random_run_one_job_or_none(cloud_lab):
    """Each is killed, or loses its connection, before or after Google has acted on one of its requests."""
    lab, chance, reported = cloud_lab, random.Random(7), {}
    lab.write({"jsub.yaml": "entrypoint: cat number"})
    for number in range(200):
        count, at, fault = itertools.count(), chance.randrange(10), chance.choice(["cut before", "cut after"])
        kills = chance.random() < 0.7

        def cut(request):
            if not request.is_from_vm and (next(count) == at or at > 7 and request.method.endswith("jobs.create")):
                lab.cloud.fault = lambda request: None
                return submit.kill() or fault if kills else fault

        lab.write({"number": f"{number}\n"})
        with lab.cloud.lock:
            lab.cloud.fault, submit = cut, lab.start("submit", "--note", number)
        printed = submit.communicate()[0]
        lab.cloud.fault = lambda request: None
        assert kills or submit.returncode == 0
        settled = lab.jsub("ps", "--grep", "nothing").stderr
        reported[str(number)] = bool(printed or "it did queue" in settled)
    until(lab.cloud.batch.is_idle)
    runs = collections.Counter(log.decode().strip() for name, log in lab.objects().items() if name.endswith(".out"))
    assert runs == {number: 1 for number, has_job in reported.items() if has_job} and 50 < len(runs) < 150
    assert sorted((row["note"], row["state"]) for row in lab.json("ps", "-a")) == [
        (number, "COMPLETED") for number in sorted(runs)]


@pytest.mark.first
def test_the_real_gcloud_gives_the_token_and_sees_what_jsub_has_made(fresh_cloud, micromamba):
    lab = fresh_cloud
    folder = install_once(micromamba, "gcloud", ["python=3.12", "google-cloud-sdk"]) / "bin"
    lab.write({"../login.json": json.dumps({"type": "authorized_user", "client_id": "a", "client_secret": "b",
                                            "refresh_token": "c"})})
    lab.env |= {"PATH": f"{folder}:/usr/bin:/bin", "CLOUDSDK_CORE_PROJECT": project.NAME,
                "CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE": str(lab.project.parent / "login.json"),
                "CLOUDSDK_AUTH_TOKEN_HOST": f"http://127.0.0.1:{lab.cloud.port}/token",
                "CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK": "true",
                "CLOUDSDK_CORE_DISABLE_USAGE_REPORTING": "true"}
    lab.init()
    job = lab.submit("entrypoint: echo said; echo made >result")
    lab.jsub("wait")
    until(lab.cloud.batch.is_idle)

    def gcloud(*arguments):
        return lab.jsub(*arguments, program=folder / "gcloud").stdout

    listed = gcloud("batch", "jobs", "list", "--location", project.REGION, "--format=value(labels.jsub,status.state)")
    assert listed.split() == [job["id"], "SUCCEEDED"]
    addresses = [re.sub("^/mnt/", "gs://", path) for path in (job["log"], job["workdir"] + "/result")]
    assert gcloud("storage", "cat", *addresses) == "said\nmade\n"
