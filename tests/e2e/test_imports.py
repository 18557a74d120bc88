"""`init` from tcloud's settings, and from a published profile."""

import json
import shutil

import pytest
import yaml
from harness import REPOSITORY, copy_example, slow_after_first


def give_tcloud_login(lab):
    lab.ssh_config.write_text("\n".join(line for line in lab.ssh_config.read_text().splitlines()
                                        if line.split()[:1] not in (["IdentityFile"], ["User"], ["Port"])))
    login = {"UserName": "alice", "authfile": str(lab.cluster.folder / "user_key"), "SSHPATH": ["lab"],
             "Port": lab.cluster.port}
    lab.write({"../.tcloud/.userconfig": json.dumps(login)})


@pytest.mark.slow
@pytest.mark.parametrize("place", slow_after_first(["laptop", "site"]))
def test_a_tcloud_users_files_datasets_and_environments_are_where_they_were(fresh, micromamba, place):
    lab = fresh
    give_tcloud_login(lab)
    folders = json.dumps({"HomeDir": f"{lab.home}/homes", "Dirs": {"workdir": "WORKDIR", "userdir": "USERDIR"},
                          "datasetDir": f"{lab.home}/data", "Conda": ".Miniconda3/bin/micromamba", "StorageQuota": 50})
    lab.remote_write({"homes/alice/USERDIR/old.txt": "from tcloud", "data/mnist/labels": "labels\n",
                      "homes/alice/.Miniconda3/envs/torch/conda-meta/history": "",
                      "homes/alice/.Miniconda3/envs/torch/bin/tool": "#!/bin/sh\necho old tool\n"})
    shutil.copy(micromamba, lab.remote_folder("homes/alice/.Miniconda3/bin"))
    if place == "laptop":
        lab.write({"../.tcloud/.clusterconfig": folders})
    else:
        lab.remote_write({"sites-copy": folders, ".bash_profile": "PATH=~/bin:$PATH", "bin/cat": """
            #!/bin/bash
            exec /bin/cat "${@/#\\/mnt\\/data\\/.clusterconfig/$HOME/sites-copy}"
            """})
    assert lab.json("init", "-F", lab.ssh_config)["userdir"] == f"{lab.home}/homes/alice/USERDIR"
    assert lab.jsub("cat", "old.txt").stdout == "from tcloud"
    assert lab.jsub("config", "get", "max_size").stdout == "50M\n"
    lab.write({"tuxiv.conf": """
        entrypoint: [tool, "cat ${TACC_USERDIR}/mnist/labels", echo $LOGNAME]
        environment: {name: torch}
        datasets: [mnist]
        """})
    assert lab.run() == "old tool\nlabels\nalice\n"


def test_a_broken_tcloud_file_is_named_and_keeps_no_other_cluster_out(fresh):
    fresh.write({"../.tcloud/.userconfig": '{"UserName": '})
    assert ".userconfig is not the JSON" in fresh.jsub("init", status=2).stderr
    fresh.init()


@pytest.mark.slow
def test_shell_lines_are_shown_before_they_run(fresh, site):
    site.pages["/jsub.yaml"] = b"name: campus\nhost: lab\ndefaults: {p: gpu}\nsetup: [touch ~/ran]\n"
    command = ["init", "--from", f"{site.url}/jsub.yaml", "-F", fresh.ssh_config]
    for answer, status in [("n", 1), ("y", 0)]:
        terminal = fresh.terminal(*command)
        terminal.expect("[y/N]")
        assert "touch ~/ran" in terminal.read() and not (fresh.home / "ran").exists()
        terminal.type(answer + "\n")
        terminal.finish(status)
        assert len(fresh.json("config", "list")) == (answer == "y")
    assert fresh.run("entrypoint: echo $SLURM_JOB_PARTITION", "-C", "campus") == "gpu\n"
    site.pages["/jsub.yaml"] = b"name: campus\nhost: 127.0.0.1\nport: 1"
    assert "already another cluster" in fresh.jsub(*command, status=2).stderr


@pytest.mark.parametrize("page, advice", [
    (b"host: lab\nkey: ~/.ssh/id", "cannot have 'key'"), (b"host: lab\njump: 'x;touch y'", "cannot be a jump host"),
    (b"<html>", "web page"), (b"hots: lab", "'host'"), (404, "404")])
def test_a_profile_that_is_unfit_saves_nothing(laptop, site, page, advice):
    site.pages["/p"] = page
    laptop.write({"ssh_config": "HostName 127.0.0.1\nPort 1\n"})
    result = laptop.jsub("init", "--from", f"{site.url}/p", "-F", laptop.project / "ssh_config", status=None)
    assert result.returncode != 0 and advice in result.stderr and laptop.json("config", "list") == []


@pytest.mark.parametrize("path", sorted(REPOSITORY.glob("examples/profiles/*.yaml")), ids=lambda path: path.stem)
def test_the_example_profiles_are_taken_whole(fresh, path):
    given = yaml.safe_load(path.read_text())
    fresh.remote_write({"modules/slurm/1.lua": "", ".bash_profile": "export MODULEPATH=~/modules"})
    fresh.jsub("init", "lab", "-F", fresh.ssh_config, "--from", path, *(["-J", "none"] if "jump" in given else []))
    (saved,) = fresh.json("config", "list")
    copy_example("hello", fresh.project)
    script = fresh.jsub("submit", "--dry-run").stdout
    assert saved["name"] == given["name"] and set(given) - set(saved["settings"]) <= {"name", "version", "defaults"}
    assert all(f"#SBATCH --{option}={value}" in script for option, value in given["defaults"].items())
