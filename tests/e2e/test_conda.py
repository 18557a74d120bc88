import os
import zipfile
from pathlib import Path

HOOK = 'export HOOKED="yes$NEVER_SET"\n'


def tool(version):
    return {"bin/tool": f"#!/bin/sh\necho tool {version}\n", "etc/conda/activate.d/tool.sh": HOOK}


def test_a_file_in_tclouds_form_runs_unchanged_on_two_nodes(conda_lab):
    lab = conda_lab
    with zipfile.ZipFile(lab.home / "tiny-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny.py", "WORD = 'from pip'")
        wheel.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
        wheel.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("tiny-1.dist-info/RECORD", "")
    lab.remote_write({"datasets/mnist/labels": "0123"})
    lab.jsub("config", "set", "dataset_dir", lab.home / "datasets")
    lab.write({"main.py": """
        import os, sys, tiny
        labels = open(os.environ["TACC_USERDIR"] + "/mnist/labels").read()
        words = [os.environ["SLURMD_NODENAME"], "%d.%d" % sys.version_info[:2], *sys.argv[1:], labels, tiny.WORD]
        os.write(1, (" ".join(words) + "\\n").encode())
        """, "tuxiv.conf": f"""
        entrypoint:
            - python ${{TACC_WORKDIR}}/main.py
            - --epoch=3
            - --lr 0.1
        environment:
            name: hello
            channels:
                - conda-forge
            dependencies:
                - python=3.10
                - pip:
                    - {lab.home}/tiny-1-py3-none-any.whl
        job:
            name: test
            general:
                - nodes=2
                - ntasks-per-node=1
                - output=${{TACC_SLURM_USERLOG}}/hello.out
        datasets:
            - mnist
        """})
    for builds in [True, False]:
        assert ("Building the environment" in lab.jsub("submit", "-f").stderr) == builds
        lab.jsub("download", "slurm_log/hello.out")
        assert sorted((lab.project / "hello.out").read_text().splitlines()) == [
            f"node{n} 3.10 --epoch=3 --lr 0.1 0123 from pip" for n in (1, 2)]


def test_a_name_stands_for_its_newest_build(conda_lab):
    channel = conda_lab.conda_channel({"tool=1": tool(1), "tool=2": tool(2)})
    job_file = "entrypoint: tool\nenvironment: {name: mine, channels: '%s', dependencies: tool=%d}"
    queued = conda_lab.submit(job_file % (channel, 1), "-s", "hold")
    assert conda_lab.run(job_file % (channel, 2)) == "tool 2\n"
    assert conda_lab.run("entrypoint: tool\nenvironment: {name: mine}") == "tool 2\n"
    conda_lab.jsub("release", queued["id"])
    assert conda_lab.jsub("logs", "-f", queued["id"]).stdout == "tool 1\n"
    message = conda_lab.refused("entrypoint: tool\nenvironment: {name: mien}")
    assert "it has mine" in message and "Did you mean 'mine'?" in message


def test_a_sites_shared_environment_is_found_and_left_untouched(conda_lab):
    lab = conda_lab
    lab.remote_write({f"site/shared/{path}": text for path, text in (tool("shared") | {"conda-meta/a": ""}).items()})
    lab.remote_write({".condarc": f"envs_dirs: [{lab.home}/site]"})
    before = {path: path.stat().st_ctime_ns for path in (lab.home / "site/shared").rglob("*")}
    job_file = 'entrypoint: %s\nenvironment: {name: %s, dependencies: ["{}"], channels: [nodefaults]}'
    assert lab.run(job_file % ("tool", "shared")) == "tool shared\n"
    assert before == {path: path.stat().st_ctime_ns for path in (lab.home / "site/shared").rglob("*")}

    prefix = Path(lab.run(job_file % ("echo $CONDA_PREFIX", "absent")).strip())
    assert prefix.is_relative_to(lab.root) and not list(prefix.glob("conda-meta/*.json"))


def test_activation_holds_against_an_inherited_one_and_runs_hooks_without_nounset(lab):
    prefix = lab.home / "env"
    lab.remote_write({f"env/{path}": text for path, text in tool(1).items()} | {
        "env/conda-meta/state": '{"env_vars": {"STORED": "a \\"b\\""}}', "other/tool": "#!/bin/sh\necho other",
        ".bash_profile": f"export CONDA_PREFIX={prefix} CONDA_SHLVL=1 PATH=~/other:$PATH; set -u"})
    assert lab.run("entrypoint: [tool, echo $HOOKED $STORED]\nenvironment: {name: ~/env}") == 'tool 1\nyes a "b"\n'

    lab.remote_write({"env/etc/conda/activate.d/z.sh": "PATH=/usr/bin:/bin"})
    assert "off PATH" in lab.run(status=1)


def test_a_failed_build_shows_the_reason_and_queues_nothing(conda_lab):
    channel = conda_lab.conda_channel({"tool=1": tool(1)})
    message = conda_lab.refused(f"entrypoint: tool\nenvironment: {{channels: '{channel}', dependencies: tool=9}}")
    assert "tool =9" in message and "no job was queued" in message
    assert [name for name in os.listdir(conda_lab.root / "envs") if not name.startswith(".")] == []


def test_a_cluster_without_conda(lab):
    lab.remote_write({".bash_profile": "PATH=/usr/bin:/bin"})
    assert "jsub config set conda" in lab.refused("entrypoint: ls\nenvironment: {dependencies: python}")
