import re
import sys

import pytest
from harness import copy_example, tree


def open_example(lab, name):
    copy_example(name, lab.project)
    lab.jsub("config", "set", "dataset_dir", "/usr/share/datasets")
    lab.timeout = 900


def test_hello(lab):
    open_example(lab, "hello")
    assert sorted(lab.run(None, "--", "--name", "you all").splitlines()) == [
        "Hello, you all, from task 0 of 2 on node1", "Hello, you all, from task 1 of 2 on node2"]
    assert lab.jsub("cat", "greeting.txt").stdout == "Hello, you all\n"


@pytest.mark.slow
def test_hello_on_one_node(any_lab):
    open_example(any_lab, "hello")
    assert any_lab.run(None, "-s", "nodes=1").startswith("Hello, world, from task 0 of 1 on ")
    assert any_lab.jsub("cat", "greeting.txt").stdout == "Hello, world\n"


@pytest.mark.slow
def test_sweep(any_lab):
    open_example(any_lab, "sweep")
    any_lab.jsub("submit", "--download")
    assert len(list(any_lab.project.glob("jsub-results/*/*/loss.json"))) == 6


@pytest.mark.parametrize("has_git", [True, False])
def test_trying_an_example_leaves_nothing_that_reaches_the_tests(local_lab, has_git):
    lab = local_lab
    example = lab.project / "examples/sweep"
    copy_example("sweep", example)
    own_files = tree(example)
    if has_git:
        lab.git("init")
        lab.git("add", ".")
        lab.jsub("descend.py", "--lr", "0.1", "--seed", "2", program=sys.executable, cwd=example)
    lab.jsub("-m", "compileall", ".", program=sys.executable, cwd=example)
    lab.jsub("submit", "--download", "--sweep", "lr=0.1", "--sweep", "seed=1", cwd=example)
    assert {"jsub-results", "__pycache__"} <= {path.name for path in example.iterdir()}

    copy_example("sweep", lab.folder / "copy", repository=lab.project)
    assert tree(lab.folder / "copy") == own_files


def check_container_example(lab, registry):
    open_example(lab, "container")
    recipe = lab.project / "image.def"
    recipe.write_text(recipe.read_text().replace("busybox:1.36", registry.push("example").removeprefix("docker://")))
    assert lab.run().splitlines() == [f"class {label}: 1000 images" for label in range(10)]


@pytest.mark.slow
def test_container(any_lab, registry, tools):
    any_lab.install_apptainer(tools)
    check_container_example(any_lab, registry)


def test_mxnet_is_rendered(laptop):
    open_example(laptop, "mxnet")
    script = laptop.jsub("submit", "--dry-run").stdout
    assert "jsub_activate mxnet" in script and "python train.py" in script


@pytest.mark.slow
@pytest.mark.frameworks
def test_pytorch_with_srun_with_torchrun_and_without_slurm(conda_forge_lab, host_lab, local_lab):
    lab = conda_forge_lab
    open_example(lab, "pytorch")
    lab.jsub("config", "set", "setup", "export GLOO_SOCKET_IFNAME=lo")
    for job_file in ["jsub.yaml", "torchrun.yaml"]:
        (accuracy,) = re.findall(r"epoch 2 on 4 processes: accuracy (\S+)", lab.run(None, job_file))
        print(job_file, accuracy)
        assert float(accuracy) > 0.80 and lab.json("wait")[0]["nodes"] == "node[1-2]"
        lab.jsub("download", "fashion/model.pt", lab.folder / f"{job_file}.pt")
        assert (lab.folder / f"{job_file}.pt").stat().st_size > 784 * 128 * 4
        (lab.userdir / "fashion/model.pt").unlink()
    for lab in [host_lab, local_lab]:
        open_example(lab, "pytorch")
        lab.share_builds_of(conda_forge_lab)
        lab.export(GLOO_SOCKET_IFNAME="lo")
        (accuracy,) = re.findall(r"epoch 2 on 2 processes: accuracy (\S+)", lab.run(None, "-s", "nodes=1"))
        print(type(lab).__name__, accuracy)
        assert float(accuracy) > 0.80 and (lab.userdir / "fashion/model.pt").exists()


@pytest.mark.long
@pytest.mark.slow
@pytest.mark.frameworks
def test_tensorflow(conda_forge_lab):
    open_example(conda_forge_lab, "tensorflow")
    results = sorted(re.findall(r"worker \d of 2 on (node\d): accuracy (0\.\d+)", conda_forge_lab.run()))
    print(results)
    assert [node for node, _ in results] == ["node1", "node2"]
    assert results[0][1] == results[1][1] and float(results[0][1]) > 0.75


@pytest.mark.slow
@pytest.mark.frameworks
def test_mpi(conda_forge_lab):
    open_example(conda_forge_lab, "mpi")
    assert "pi is 3.14159265, from 4 ranks on node1, node2" in conda_forge_lab.run()
