"""Environments with a real Python from conda-forge, and pip."""

import io
import os
import subprocess
import zipfile
from pathlib import Path

import pytest


def wheel(word):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("tiny.py", f"WORD = '{word}'")
        archive.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
        archive.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr("tiny-1.dist-info/RECORD", "")
    return packed.getvalue()


@pytest.mark.slow
def test_a_file_in_tclouds_form_runs_unchanged_on_two_nodes(conda_forge_lab):
    lab = conda_forge_lab
    lab.remote_write({"datasets/mnist/labels": "0123"})
    lab.jsub("config", "set", "dataset_dir", lab.home / "datasets")
    lab.write({"tiny-1-py3-none-any.whl": wheel("from pip"), "main.py": """
        import os, sys, tiny
        labels = open(os.environ["TACC_USERDIR"] + "/mnist/labels").read()
        words = [os.environ["SLURMD_NODENAME"], "%d.%d" % sys.version_info[:2], *sys.argv[1:], labels, tiny.WORD]
        os.write(1, (" ".join(words) + "\\n").encode())
        """, "tuxiv.conf": """
        entrypoint:
            - python ${TACC_WORKDIR}/main.py
            - --epoch=3
            - --lr 0.1
        environment:
            name: hello
            channels:
                - conda-forge
            dependencies:
                - python=3.10
                - pip:
                    - tiny-1-py3-none-any.whl
        job:
            name: test
            general:
                - nodes=2
                - ntasks-per-node=1
                - output=${TACC_SLURM_USERLOG}/hello.out
        datasets:
            - mnist
        """})
    for builds in [True, False]:
        assert ("Building the environment" in lab.jsub("submit", "-f").stderr) == builds
        lab.jsub("download", "slurm_log/hello.out")
        assert sorted((lab.project / "hello.out").read_text().splitlines()) == [
            f"node{n} 3.10 --epoch=3 --lr 0.1 0123 from pip" for n in (1, 2)]

    lab.write({"newer/tiny-1-py3-none-any.whl": wheel("for one job")})
    for_one_job = "entrypoint:\n- pip install -qI newer/*.whl\n- python -c 'import tiny; print(tiny.WORD)'\n"
    job_file = (lab.project / "tuxiv.conf").read_text()
    assert lab.run(for_one_job + job_file[job_file.index("environment:"):job_file.index("job:")]) == "for one job\n"

    lab.remote_write({".local/lib/python3.10/site-packages/tiny.py": "WORD = 'from home'"})
    job_file = "entrypoint: python -c 'import tiny; print(tiny.WORD)'\nenvironment: {name: hello}\njob: {env: [%s]}"
    assert lab.run(job_file % "") == "from pip\n"
    assert lab.run(job_file % "PYTHONNOUSERSITE=") == "from home\n"
    assert {"name": "tiny", "version": "1", "build": "pip"} in lab.json("env", "ls", "-n", "hello")


@pytest.mark.slow
def test_an_environment_file_with_requirements_and_the_project_itself(conda_forge_lab):
    lab = conda_forge_lab
    lab.write({
        ".gitignore": "wheels/", "wheels/tiny-1-py3-none-any.whl": wheel("one"), "src/mine.py": "WORD = 'first'",
        "pyproject.toml": "[project]\nname = 'mine'\nversion = '1'\ndependencies = ['tiny']\n",
        "ci/requirements.txt": b"\xef\xbb\xbf# pinned\r\n--no-index\r\n-f ../wheels\r\n-c pins.txt\r\ntiny # ours\r\n",
        "ci/pins.txt": "tiny==1", "ci/environment.yml": """
        name: exported
        channels:
          - conda-forge
          - nodefaults
        dependencies:
          - conda-forge::python=3.10  # [linux]
          - pip
          - pip:
              - -r file:requirements.txt
              - -e ..
        variables:
          STORED: $5
        prefix: /Users/someone/miniconda3/envs/exported
        """})
    job_file = ("entrypoint: cd / && python -c 'import mine, tiny; print(mine.WORD, tiny.WORD)' && echo $STORED\n"
                "environment: {file: ci/environment.yml}")
    first = lab.submit(job_file, "-s", "hold")
    lab.write({"src/mine.py": "WORD = 'second'"})
    second = lab.jsub("submit", "-f")
    assert second.stdout == "second one\n$5\n" and "Building" not in second.stderr
    lab.jsub("release", first["id"])
    assert lab.jsub("logs", "-f", first["id"]).stdout == "first one\n$5\n"
    assert "mine" not in [package["name"] for package in lab.json("env", "ls", "-n", "exported")]

    lab.write({"wheels/tiny-1-py3-none-any.whl": wheel("two")})
    assert lab.run() == "second two\n$5\n"
    prefix = Path(lab.jsub("install", env=os.environ | {"HOME": lab.env["HOME"]}).stdout.strip())
    assert subprocess.check_output([prefix / "bin/python", "-c", "import mine; print(mine.WORD)"]) == b"second\n"


@pytest.mark.slow
def test_a_virtual_environment_on_the_cluster(host_lab):
    lab = host_lab
    lab.cluster.run("python3", "-m", "venv", "--without-pip", lab.home / "my venv")
    job_file = "entrypoint: python -c 'import sys; print(sys.prefix)'\nenvironment: {venv: ~/%s}"
    assert lab.run(job_file % "my venv") == f"{lab.home}/my venv\n"
    assert "absent/bin/activate" in lab.refused(job_file % "absent")
