"""Environments, images, datasets and the user folder, on the stand-in for Google Cloud."""

import hashlib
import os

import pytest
from harness import copy_example, tool, tree
from indexes import serve_channel, serve_wheels, tiny_wheel
from servers import tar_of

pytestmark = pytest.mark.slow


@pytest.fixture
def lab(cloud_lab, site):
    cloud_lab.let_in(site.server_port)
    return cloud_lab


def builds(lab):
    return sum(job.resource["labels"]["jsub"] == "build" for job in lab.cloud.batch.jobs.values())


def test_a_conda_environment_is_built_once_and_kept_in_the_bucket(lab, site, micromamba, python_tools):
    channel = serve_channel(site, python_tools, {"tool=1": tool(1)})
    lab.jsub("init", "-C", "cloud", "--micromamba", micromamba)
    job_file = "entrypoint: tool; echo $HOOKED\nenvironment: {name: mine, channels: '%s', dependencies: %s}"
    lab.write({"jsub.yaml": job_file % (channel, "absent")})
    assert "absent" in lab.jsub("submit", status=1).stderr
    assert lab.run(job_file % (channel, "tool")) == "tool 1\nyes\n"
    site.pages.clear()
    assert lab.run() == lab.jsub("rerun", "-f").stdout == "tool 1\nyes\n"
    assert lab.run("entrypoint: tool\nenvironment: {name: mine}") == "tool 1\n" and builds(lab) == 2
    assert [row["name"] for row in lab.json("env", "ls", "mine")] == ["tool"]
    lab.jsub("env", "rm", "mine")
    assert lab.json("env", "ls") == [] and "no environment 'mine'" in lab.refused()


@pytest.mark.long
def test_projects_of_uv_and_pixi(lab, site, python_tools):
    index, channel = serve_wheels(site, [tiny_wheel("tiny", 1)]), serve_channel(site, python_tools, {"tool=1": tool(1)})
    lab.jsub("init", "-C", "cloud", "--uv", python_tools / "bin/uv", "--pixi", python_tools / "bin/pixi")
    lab.write({"pyproject.toml": '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.9"\n'
                                 f'dependencies = ["tiny"]\n[tool.uv]\nindex = [{{url = "{index}", default = true}}]\n',
               "pixi.toml": f'[workspace]\nchannels = ["{channel}"]\nplatforms = ["linux-64"]\n'
                            '[dependencies]\ntool = "*"\n[tasks]\ngo = "tool"\n'})
    lab.write({"show.py": "import tiny; print(tiny.VERSION)"})
    assert lab.run("environment: {file: pyproject.toml}\nentrypoint: uv run show.py") == "1\n"
    assert lab.run("environment: {file: pixi.toml}\nentrypoint: pixi run go").endswith("tool 1\n")
    lab.jsub("download", "-j", "2", "out")
    assert not (lab.project / "out").exists() or tree(lab.project / "out") <= {"pixi.lock"}


def test_the_container_example(lab, registry):
    lab.cloud.registry = registry.host
    lab.let_in(registry.host.split(":")[1])
    copy_example("container", lab.project)
    recipe = lab.project / "image.def"
    recipe.write_text(recipe.read_text().replace("busybox:1.36", registry.push("example").removeprefix("docker://")))
    lab.write({"../fashion-mnist/t10k-labels-idx1-ubyte.gz": open(
        "/usr/share/datasets/fashion-mnist/t10k-labels-idx1-ubyte.gz", "rb").read()})
    lab.jsub("upload", "../fashion-mnist", "datasets")
    lab.jsub("config", "set", "dataset_dir", "~/datasets")
    assert lab.run().splitlines() == [f"class {label}: 1000 images" for label in range(10)]


def test_datasets_come_from_uploads_urls_and_other_buckets(lab, site):
    site.pages = {"/packed.tar.gz": tar_of({"packed/a": b"packed "}, mode="w:gz"), "/plain.txt": b"plain "}
    sums = [hashlib.sha256(page).hexdigest() for page in site.pages.values()]
    lab.cloud.storage.create_bucket("shared")
    for name in ["sets/one/a", "sets/one-more/a"]:
        lab.cloud.storage.put("shared", name, name.encode())
    lab.write({"../own/a": "own "})
    lab.jsub("upload", "../own")
    job_file = f"""
        entrypoint: cat $JSUB_DATASET_OWN/a $JSUB_DATASET_PACKED/a $JSUB_DATASET_PLAIN/* $JSUB_USERDIR/one/*
        datasets: [{{path: own}}, {{url: '{site.url}/packed.tar.gz', sha256: {sums[0]}}},
                   {{url: '{site.url}/plain.txt', sha256: {sums[1]}}}, 'gs://shared/sets/one']
        """
    assert lab.run(job_file) == "own packed plain sets/one/a"
    site.pages.clear()
    lab.write({"../own/a": "new "})
    lab.jsub("upload", "../own")
    again = lab.jsub("rerun", "-f")
    assert again.stdout == "new packed plain sets/one/a" and "own was uploaded anew" in again.stderr
    assert lab.jsub("ls").stdout == "own\nslurm_log\n"
    lab.run("entrypoint: cd $JSUB_DATASET_OWN; echo made >index\ndatasets: [{path: own}]")
    assert lab.jsub("ls", "own").stdout == "a\nindex\n"
    assert lab.jsub("ls", "gs://shared/sets").stdout == "one\none-more\n"


def test_one_job_finds_in_the_user_folder_what_another_has_left(lab):
    lab.write({"count.py": "import os; print('.', file=open(os.environ['JSUB_USERDIR'] + '/count', 'a'))"})
    lab.run("entrypoint: python3 count.py; mkdir ~/.cache; touch ~/.cache/large ~/gone ~/.done")
    lab.run("entrypoint: python3 count.py")
    lab.run("entrypoint: cd; test -e .done && rm gone")
    assert lab.jsub("cat", "count").stdout == ".\n.\n" and lab.jsub("ls", "-a").stdout == ".done\ncount\nslurm_log\n"


def test_a_job_replaces_no_file_of_the_user_folder_that_it_has_not_seen(lab):
    lab.write({"../rows": "uploaded\n"})
    job = lab.submit("entrypoint: echo up; until test -e go; do sleep 0.1; done; cd; echo own >>rows")
    lab.wait_for_output(job, "up")
    lab.jsub("upload", "../rows")
    (next(lab.cloud.batch.vms()[0].disk.rglob("jsub.yaml")).parent / "go").touch()
    lab.jsub("wait")
    lab.run("entrypoint: cd; echo $n >>rows", "--sweep", "n=0..1", "--max-parallel", "1")
    assert {name: lab.jsub("cat", name).stdout for name in lab.jsub("ls").stdout.split()[:-1]} == {
        "rows": "own\n0\n1\n", "rows.before-1": "uploaded\n"}


def test_no_transfer_loses_a_newer_file_or_leaves_its_folder(lab):
    lab.write({"data/a": "newer", "data/extra": ""})
    lab.jsub("upload", "data")
    lab.write({"data/a": "older"})
    os.utime(lab.project / "data/a", (1, 1))
    (lab.project / "data/extra").unlink()
    assert lab.json("upload", "-c", "data")["deleted"] == 1
    names = lab.jsub("ls", "data").stdout.split()
    assert [lab.jsub("cat", f"data/{name}").stdout for name in names] == ["older", "newer"]
    lab.write({"data/a": "edited"})
    lab.jsub("download", "-r", "data", ".", "--exclude", "*.cluster-*")
    assert {name: (lab.project / "data" / name).read_text() for name in tree(lab.project / "data")} == {
        "a": "older", "a.local": "edited"}
    assert "jsub's own files" in lab.jsub("upload", "-c", "data", "../runs", status=1).stderr
    lab.cloud.storage.put("thesis-jobs", "jsub/user/data/../../escaped", b"")
    assert "outside the folder" in lab.jsub("download", "-r", "data", "copy", status=1).stderr
