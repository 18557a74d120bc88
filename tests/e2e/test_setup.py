import shutil

import pytest
from harness import JSUB


def test_init_shows_the_cluster_and_saves_it(fresh):
    shown = fresh.init().stdout
    assert "default" in shown and "7-00:00:00" in shown
    assert [partition["name"] for partition in fresh.json("init")["partitions"]] == ["cpu", "gpu"]
    assert "version: 1" in (fresh.folder / "laptop/.config/jsub/config.yaml").read_text()


def test_settings_are_set_read_and_unset(lab):
    assert lab.jsub("config", "get", "root").stdout == "~/jsub\n"
    lab.jsub("config", "set", "defaults.p", "gpu")
    lab.jsub("config", "set", "setup", "export A=1", "export B=2")
    lab.jsub("config", "set", "root", "~/other place%j")
    assert lab.json("config", "list")[0]["settings"]["defaults.partition"] == "gpu"
    assert lab.run("entrypoint: echo $SLURM_JOB_PARTITION $A $B $JSUB_USERDIR") == (
        f"gpu 1 2 {lab.home}/other place%j/user\n")
    lab.jsub("config", "unset", "defaults.partition")
    assert lab.jsub("config", "get", "defaults.partition", status=1).stdout == ""
    assert "'dataset_dir'" in lab.jsub("config", "set", "datasetdir", "/x", status=2).stderr
    assert "port number" in lab.jsub("config", "set", "port", "ssh", status=2).stderr


@pytest.mark.slow
def test_several_clusters(lab, bare_lab):
    lab.jsub("init", "lab", "-F", bare_lab.ssh_config, "--name", "second")
    assert lab.submit("entrypoint: 'true'")["cluster"] == "lab"
    job = lab.submit(None, "-C", "second")
    assert job["cluster"] == "second" and bare_lab.new_jobs() == {job["id"]}
    lab.jsub("config", "use", "second")
    assert lab.json("wait")[0]["cluster"] == "second"
    assert "'second'" in lab.jsub("ps", "-C", "secnod", status=2).stderr
    lab.jsub("config", "remove", "second")
    assert [(entry["name"], entry["default"]) for entry in lab.json("config", "list")] == [("lab", True)]


@pytest.mark.slow
def test_clusters_that_share_a_home_keep_their_jobs_apart(lab):
    lab.run("entrypoint: ls")
    lab.wrap("scontrol", '$real "$@" | sed "s/^ClusterName.*/ClusterName = other/"')
    assert lab.json("init")["root"] == f"{lab.root}-other"
    lab.jsub("config", "unset", "root")
    assert "jsub config set root" in lab.jsub("ps", status=1).stderr


@pytest.mark.slow
def test_user_and_key_before_init_and_a_user_name_with_an_at_sign(fresh):
    kept = [line for line in fresh.ssh_config.read_text().splitlines() if "IdentityFile" not in line]
    fresh.ssh_config.write_text("\n".join(kept))
    fresh.jsub("config", "--username", "alice@example.edu", "--file", fresh.cluster.folder / "user_key")
    fresh.init()
    assert fresh.run("entrypoint: echo $LOGNAME") == "alice@example.edu\n"
    fresh.jsub("init", "alice@example.edu@lab", "--name", "lab")
    assert fresh.jsub("config", "get", "user").stdout == "alice@example.edu\n"


@pytest.mark.slow
def test_a_jump_host_and_a_port(fresh):
    inner = fresh.cluster.ssh_config.replace("Host lab", "Host inner").replace(f"Port {fresh.cluster.port}", "")
    fresh.ssh_config.write_text(inner + fresh.ssh_config.read_text())
    log = fresh.cluster.folder / "log/sshd.log"
    logins = log.read_text().count("Accepted publickey")
    fresh.jsub("init", "inner", "-F", fresh.ssh_config, "-J", "lab", "-p", fresh.cluster.port)
    assert fresh.run("entrypoint: echo through") == "through\n"
    fresh.jsub("upload", "jsub.yaml")
    assert log.read_text().count("Accepted publickey") == logins + 2


@pytest.mark.slow
def test_local_on_a_login_node(fresh):
    shutil.copy(JSUB, fresh.remote_folder("bin") / "jsub")
    fresh.remote_write({"p/jsub.yaml": "entrypoint: test $KEY = s3cret && echo here\njob: {env: KEY}"})

    def jsub(*arguments):
        return fresh.cluster.run(fresh.home / "bin/jsub", *arguments, cwd=fresh.home / "p",
                                 env={"HOME": str(fresh.home), "KEY": "s3cret"})

    jsub("init", "--local")
    assert jsub("submit", "-f") == "here\n"
    (job,) = fresh.new_jobs()
    stored = [path.read_bytes() for path in (fresh.cluster.folder / "state").glob(f"hash.*/job.{job}/environment")]
    assert len(stored) == 1 and b"HOME=" in stored[0] and b"s3cret" not in stored[0]
    jsub("upload", "jsub.yaml", "copy")
    assert jsub("cat", "copy").startswith("entrypoint")


def test_no_profile(laptop):
    assert "jsub init HOST" in laptop.refused("entrypoint: ls", status=2)
    assert "#SBATCH" in laptop.jsub("submit", "--dry-run").stdout


def test_an_unreachable_host(host_lab):
    lab = host_lab
    lab.jsub("config", "set", "port", "1")
    message = lab.refused("entrypoint: ls", status=3)
    assert "Connection refused" in message and "`ssh -F" in message and len(message.splitlines()) == 2
    lab.jsub("init", "127.0.0.1", "-p", "1", "-F", lab.ssh_config, status=3)
    assert len(lab.json("config", "list")) == 1


@pytest.mark.parametrize("known, advice", [(True, "-R"), (False, "accept it")])
def test_a_changed_or_unknown_host_key(host_lab, known, advice):
    lab = host_lab
    other_key = (lab.cluster.folder / "user_key.pub").read_text()
    (lab.folder / "known_hosts").write_text(f"lab {other_key}" if known else "")
    lab.ssh_config.write_text(f"UserKnownHostsFile {lab.folder}/known_hosts\n{lab.ssh_config.read_text()}")
    message = lab.refused("entrypoint: ls", status=3)
    assert "host key" in message and advice in message and len(message.splitlines()) == 2


def test_a_key_that_is_turned_down(host_lab):
    host_lab.jsub("config", "-u", "nobody-at-all")
    assert "jsub config -u USER -f KEY" in host_lab.refused("entrypoint: ls", status=3)


@pytest.mark.parametrize("words, advice", [
    (["sumbit"], "'submit'"), (["ps", "--jsno"], "'--json'"), (["cat"], "jsub cat --help"), (["ps", "abc"], "812"),
    (["submit", "--nodes=2"], "-s nodes=2"), (["config", "sett"], "'set'"), (["cancel"], "jsub cancel ID"),
    (["submit", "-s", "node=2"], "'nodes'"), (["submit"], "jsub.yaml")])
def test_wrong_usage_leads_back(local_lab, words, advice):
    result = local_lab.jsub(*words, status=2)
    assert advice in result.stderr and result.stdout == ""
