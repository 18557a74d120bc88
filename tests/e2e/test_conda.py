from pathlib import Path

import pytest
from harness import tool


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
def test_activation_holds_against_an_inherited_one_and_runs_hooks_without_nounset(lab):
    prefix = lab.home / "env"
    lab.remote_write({f"env/{path}": text for path, text in tool(1).items()} | {
        "env/conda-meta/state": '{"env_vars": {"STORED": "a \\"b\\""}}', "other/tool": "#!/bin/sh\necho other",
        ".bash_profile": f"export CONDA_PREFIX={prefix} CONDA_SHLVL=1 PATH=~/other:$PATH; set -u"})
    assert lab.run("entrypoint: [tool, echo $HOOKED $STORED]\nenvironment: {name: ~/env}") == 'tool 1\nyes a "b"\n'

    lab.remote_write({"env/etc/conda/activate.d/z.sh": "PATH=/usr/bin:/bin"})
    assert "off PATH" in lab.run(status=1)


@pytest.mark.slow
@pytest.mark.parametrize("line", ["set -u", "set -euo pipefail", "set -fC; IFS=,; shopt -s failglob"])
def test_shell_options_in_the_profiles_setup_do_not_reach_activation(lab, line):
    lab.remote_write({f"env/{path}": text for path, text in tool(1).items()} | {
        "env/conda-meta/history": "", "env/etc/conda/activate.d/a.sh": "set -u", "data/a": "pixels"})
    lab.jsub("config", "set", "setup", line, "export SITE=set")
    assert lab.run("entrypoint: [tool, echo $HOOKED $SITE, cat $JSUB_DATASET_DATA/a]\nenvironment: {name: ~/env}\n"
                   "datasets: [{path: ~/data}]") == "tool 1\nyes set\npixels"
