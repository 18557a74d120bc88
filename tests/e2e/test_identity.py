"""A job is a cluster and an id. Here `lab` and `local` both number their jobs from 1."""

import re
import shlex
import shutil

import pytest
from harness import slow_after_first, tree
from relay import Relay


@pytest.fixture
def lab(host_lab):
    yield host_lab
    host_lab.jsub("cancel", "--all", "-C", "local")


@pytest.mark.slow
def test_a_job_can_be_named_with_its_cluster(lab):
    lab.run("entrypoint: echo there")
    lab.run("entrypoint: echo here | tee made", "-C", "local")
    assert [lab.jsub("logs", id).stdout for id in ["1", "lab:1", "local:1"]] == ["there\n", "there\n", "here\n"]
    for command in ["ps", "wait"]:
        assert [job["cluster"] for job in lab.json(command, "lab:1", "local:1")] == ["lab", "local"]
    assert "+ entrypoint: echo here" in lab.jsub("diff", "lab:1", "local:1").stdout
    assert lab.json("why", "local:1")["id"] == lab.json("stats", "-j", "local:1")["id"] == "1"
    assert lab.json("download", "-j", "local:1")["files"] == 1
    assert lab.run("entrypoint: cat $JSUB_AFTER_WORKDIR/made", "--after", "local:1") == "here\n"
    assert lab.jsub("rerun", "local:1", "-s", "hold").stdout == "local:3\n"
    assert "on local" in lab.jsub("cancel", "local:3").stdout
    assert lab.json("clean", "local:3", "--yes")["jobs"] == ["3"]
    for wrong in [["logs", "-C", "lab", "local:1"], ["logs", "lab:1", "local:1"], ["logs", "nowhere:1"]]:
        lab.jsub(*wrong, status=2)


@pytest.mark.slow
def test_results_of_jobs_with_one_number_get_folders_of_their_own(lab):
    def fetch(job):
        return lab.json("download", "-j", "1", *job)["destination"].removeprefix(f"{lab.project}/jsub-results/")

    lab.run("entrypoint: echo there >out")
    lab.run("entrypoint: echo here >out", "-C", "local")
    assert [fetch(job) for job in [[], ["-C", "local"], [], ["-C", "local"]]] == ["1", "local-1"] * 2
    shutil.rmtree(lab.root)
    lab.run("entrypoint: echo recycled >out")
    assert fetch([]) == "lab-1"
    assert [(lab.project / "jsub-results" / name / "out").read_text() for name in ["1", "local-1", "lab-1"]] == [
        "there\n", "here\n", "recycled\n"]


def test_a_results_folder_that_names_no_job_is_not_overwritten(lab):
    lab.write({"jsub-results/1/out": "earlier"})
    lab.run("entrypoint: echo new >out", "--download")
    assert (lab.project / "jsub-results/1/out").read_text() == "earlier"
    assert tree(lab.project / "jsub-results/lab-1") == {"out"}


@pytest.mark.slow
def test_no_id_means_this_folders_latest_job_on_any_cluster(lab):
    lab.write({"src/a": ""})
    lab.run("entrypoint: echo first", "-C", "local")
    lab.run("entrypoint: echo second")
    lab.run("entrypoint: echo third", "-C", "local")
    assert lab.jsub("logs").stdout == lab.jsub("logs", cwd=lab.project / "src").stdout == "third\n"
    assert lab.jsub("logs", "-C", "lab").stdout == "second\n"
    lab.jsub("clean", "--yes", "-C", "local", "2")
    assert lab.jsub("logs").stdout == "second\n"
    lab.jsub("clean", "--yes", "1")
    assert lab.jsub("logs").stdout == "first\n"


@pytest.mark.slow
def test_no_id_never_means_another_projects_job(lab):
    lab.write({"../other/jsub.yaml": "entrypoint: echo other", "../unused/jsub.yaml": "entrypoint: ls"})
    lab.run("entrypoint: echo first")
    lab.run("entrypoint: echo second")
    lab.run(None, "../other")
    lab.jsub("clean", "--yes", "2")
    assert lab.jsub("logs").stdout == "first\n"
    lab.jsub("clean", "--yes", "1")
    for folder in [lab.project, lab.project / "../unused"]:
        assert "has no job from" in lab.jsub("logs", cwd=folder, status=1).stderr
    assert lab.jsub("logs", cwd=lab.folder).stdout == "other\n"


@pytest.mark.parametrize("command", slow_after_first([["clean", "-C", "local", "1"], ["clean", "local:1"]]))
def test_a_hint_typed_as_printed_acts_on_the_same_cluster(lab, command):
    lab.submit("entrypoint: sleep 600", "-s", "hold")
    lab.submit(None, "-s", "hold", "-C", "local")
    (hint,) = re.findall(r"`jsub ([^`]*cancel[^`]*)`", lab.jsub(*command, status=1).stderr)
    assert lab.json("why")["command"] == "jsub -C local release 1"
    lab.jsub(*shlex.split(hint))
    assert [lab.json("ps", "-C", name)[0]["state"] for name in ["lab", "local"]] == ["PENDING", "CANCELLED"]


@pytest.mark.slow
@pytest.mark.parametrize("difference", ["port", "ssh_config"])
def test_profiles_that_differ_only_in_the_route_share_no_cache(lab, difference):
    lab.run("entrypoint: ls")
    with Relay(lab.cluster.port) as relay:
        route = ["-p", relay.port] if difference == "port" else ["-F", shutil.copy(lab.ssh_config, lab.folder / "b")]
        lab.jsub("init", "lab", "--name", "second", "--scheduler", "none",
                 *(["-F", lab.ssh_config] if difference == "port" else []), *route)
    assert lab.json("submit", "--dry-run")["send"] == []
    assert lab.json("submit", "--dry-run", "-C", "second")["send"] == ["jsub.yaml"]


def test_init_does_not_repoint_a_profile_in_silence(lab):
    before = lab.json("config", "list")
    other_config = shutil.copy(lab.ssh_config, lab.folder / "b")
    for route in [["-p", lab.cluster.port], ["-J", "gateway"], ["-F", other_config]]:
        assert "--name" in lab.jsub("init", "lab", *route, status=2).stderr
    assert lab.json("config", "list") == before
    assert "reached another way" in lab.jsub("init", "lab", "-F", other_config, "--name", "lab").stderr
