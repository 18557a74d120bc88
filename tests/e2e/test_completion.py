import os

import pytest
from harness import JSUB, slow_after_first, until
from relay import Relay

SHELLS = {
    "bash": (["--norc"], 'eval "$(jsub completion bash)"'),
    "zsh": (["-f"], 'bindkey -e; autoload compinit; compinit -u -D; eval "$(jsub completion zsh)"'),
    "fish": (["--no-config"], "jsub completion fish | source"),
}


class Shell:
    def __init__(self, lab, name):
        flags, setup = SHELLS[name]
        self.terminal = lab.terminal(*flags, program=name,
                                     env={"PATH": f"{os.path.dirname(JSUB)}:/usr/bin:/bin", "TERM": "xterm"})
        self.terminal.resize(200)
        self.lines = 0
        self.terminal.type(f"{setup}; printf '<%s>' ready\n")
        self.terminal.expect("<ready>")

    def tab(self, typed):
        """The last word of the line, once Tab has been pressed at its end."""
        self.lines += 1
        self.terminal.type(f"{typed}\t\x05 end{self.lines}\x01printf '<%s>' \n")
        self.terminal.expect(f"<end{self.lines}>")
        return self.terminal.read().split(f"><end{self.lines}>")[0].split("<")[-1]


@pytest.fixture
def lab(lab):
    """No job of an earlier test is on offer."""
    lab.cluster.control("forget")
    return lab


def offered(lab, *words):
    return [line.split("\t")[0] for line in lab.jsub("--complete", *words).stdout.splitlines()[1:]]


@pytest.mark.parametrize("name", slow_after_first(SHELLS))
def test_tab_in_a_real_shell(lab, name):
    job = lab.submit("entrypoint: ls\njob: {name: training}", "-s", "hold")["id"]
    lab.remote_write({"jsub/user/results/best model $(x).pt": "", "jsub/user/results/it's!.txt": ""})
    until(lambda: offered(lab, "cat", "results/") and offered(lab, "cat", "res"))
    shell = Shell(lab, name)
    for typed, word in [
        ("jsub sub", "submit"), ("jsub config uns", "unset"), ("jsub ps --ev", "--everyone"), ("jsub ps -C la", "lab"),
        ("jsub logs ", job), ("jsub cat res", "results/"), ("jsub download results/b", "results/best model $(x).pt"),
        ("jsub submit -s cpus-per-t", "cpus-per-task="), ("jsub submit -s partition=g", "partition=gpu"),
        ("jsub submit -s gres=gpu:a", "gres=gpu:a100:1"), ("jsub submit jsub.y", "jsub.yaml"),
        ("jsub new py", "pytorch"),
        ('jsub cat "results/b', "results/best model $(x).pt"), ("jsub cat 'results/i", "results/it's!.txt"),
        ('jsub cat "results/i', "results/it's!.txt"), ("jsub new --from=jsub.y", "--from=jsub.yaml"),
        ("jsub upload ~/project/j", f"{lab.project}/jsub.yaml"),
    ]:
        assert shell.tab(typed) == word

    lab.submit(None, "-s", "hold", "-s", "job-name=second")
    shell.terminal.type("jsub cancel \t\t\t")
    shell.terminal.expect("training")


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["silent", "closed"])
def test_with_the_cluster_down_the_cache_answers_and_nothing_logs_in(lab, fault):
    with Relay(lab.cluster.port) as relay:
        lab.route_through(relay)
        job = lab.submit("entrypoint: ls", "-s", "hold")["id"]
        lab.jsub("ls")
        # A completion that waited for the link would exceed the tests' timeout.
        lab.jsub("config", "set", "timeout", "3600")
        lab.jsub("ps")
        relay.stall() if fault == "silent" else lab.close_masters()
        logins = lab.logins()
        shell = Shell(lab, "bash")
        assert (shell.tab("jsub why "), shell.tab("jsub ls sl")) == (job, "slurm_log/")
        assert lab.logins() == logins


def test_completion_needs_no_cluster_and_survives_a_broken_profile(laptop):
    assert offered(laptop, "logs", "") == []
    assert offered(laptop, "config", "set", "data") == ["dataset_dir", "dataset_catalog"]
    laptop.write({"../.config/jsub/config.yaml": "clusters: ["})
    assert offered(laptop, "ps", "-C", "") == [] and offered(laptop, "ne") == ["new"]
