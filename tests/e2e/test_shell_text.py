"""The job file's shell lines mean what bash takes them for, and every value reaches the program."""

import re

import pytest
from harness import slow_after_first

SHOW_ARGUMENTS = {"train.py": "import sys; print(sys.argv[1:])"}


@pytest.mark.parametrize("line, status", slow_after_first([
    ("sh fail.sh $(hostname | head -n1) | tee log", 3), ("sh fail.sh | head -n1", 3),
    ("yes | head -n1; sh fail.sh 2>&1 | grep -m1 failing | cat", 3), ("for i in 1; do sh fail.sh | head; done", 3),
    ("set -e; for i in 1; do sh fail.sh; echo on; done | head -n5", 3), ("yes | tee log | head -n1", 0),
    ("set -e; for f in none; do [ -f $f ] && cat $f | head; done; true", 0),
    ("f() { echo a | grep b; }; export -f f; bash -c f", 1),
    ("set +o pipefail\n  sh fail.sh | tee log\n  exit ${PIPESTATUS[0]}", 3),
    ("yes | head -n1", 0), ("x=$(yes | head -n1)", 0), ("yes | sed 1q", 0), ("if ! yes | read; then exit 4; fi", 0)]))
def test_a_pipeline_is_judged_by_its_real_statuses(local_lab, line, status):
    local_lab.write({"fail.sh": "echo failing; exit 3"})
    local_lab.run(f"entrypoint: |\n  {line}", status=status)
    assert local_lab.json("ps")[0]["state"] == ("FAILED" if status else "COMPLETED")


@pytest.mark.parametrize("entrypoint", slow_after_first([
    "python3 train.py | tee log", "python3 train.py 2>&1 | tee -a log | grep lr", "cd . && python3 train.py",
    "'python3 train.py \"$@\" >log; cat log'", "['python3 train.py \"$@\"', 'true']"]))
def test_arguments_reach_the_program(local_lab, entrypoint):
    local_lab.write(SHOW_ARGUMENTS)
    assert local_lab.run(f"entrypoint: {entrypoint}", "--", "lr=0.4", "a $b") == "['lr=0.4', 'a $b']\n"


@pytest.mark.parametrize("entrypoint", [
    "python3 train.py | python3 plot.py", "[python3 train.py, echo done]", "python3 train.py || true",
    "sh -c 'python3 train.py'", "python3 train.py && cp out /tmp", "python3 train.py $1"])
def test_arguments_with_no_clear_place_are_refused(local_lab, entrypoint):
    assert '"$@"' in local_lab.refused(f"entrypoint: {entrypoint}", "--", "lr=0.4", "seed=1", status=2)


def test_arguments_that_a_script_or_an_earlier_program_would_miss_are_refused(local_lab):
    lab = local_lab
    lab.write(SHOW_ARGUMENTS | {"run.sh": "python3 train.py"})
    assert "run.sh never reads" in lab.refused("entrypoint: bash -o pipefail run.sh", "--", "lr=1", status=2)
    lab.refused(None, "--sweep", "model.lr=1,2", status=2)
    lab.write({"run.sh": 'python3 train.py "$@"'})
    assert lab.run(None, "--", "lr=1") == "['lr=1']\n"
    lab.refused("entrypoint: [python3 train.py, python3 eval.py]", "--sweep", "model.lr=1,2", status=2)


def values_printed(lab, *arguments):
    return sorted(line.split(" | ")[1] for line in lab.run(None, *arguments).splitlines())


def test_a_sweep_whose_values_reach_nothing_is_refused(local_lab):
    local_lab.write({"train.py": "def make(env, lr): pass", "README.md": "Set $lr.", "a.sh": "ls # $lr",
                     "set.py": "os.environ['lr'] = '1'", "c.yaml": "env:\n  lr: 1", "c.sh": "ls '$lr'",
                     "b.sh": "for lr in 1; do echo $lr; done"})
    assert "--sweep-as" in local_lab.refused("entrypoint: python3 train.py", "--sweep", "lr=0.5,0.005", status=2)
    local_lab.write({"train.py": "import os; print(os.environ['lr'])"})
    assert values_printed(local_lab, "--sweep", "lr=0.5,0.005") == ["0.005", "0.5"]
    assert "twice" in local_lab.refused(None, "--sweep", "lr=1", "--sweep", "lr=2", status=2)


@pytest.mark.parametrize("job, arguments, first", slow_after_first([
    ("{}", ["--sweep-as", "flags", "--sweep", "lr=1,2"], "['--lr', '1']"),
    ("{sweep_as: overrides}", ["--sweep", "lr=1,2", "--", "x"], "['x', 'lr=1']"),
    ("{}", ["--sweep", "model.lr=1,2"], "['model.lr=1']"), ("{sweep_as: env}", ["--sweep", "lr=1,2"], "[]")]))
def test_sweep_as_passes_the_values(local_lab, job, arguments, first):
    local_lab.write(SHOW_ARGUMENTS | {"jsub.yaml": f"entrypoint: python3 train.py | cat\njob: {job}"})
    assert values_printed(local_lab, *arguments) == [first, first.replace("1", "2")]


@pytest.mark.slow
def test_a_comma_in_brackets_parts_no_values(local_lab):
    local_lab.write({"jsub.yaml": 'entrypoint: echo "$layers"'})
    assert values_printed(local_lab, "--sweep", "layers=[64,64],[128,128]") == ["[128,128]", "[64,64]"]


def converted(lab, script):
    lab.write({"job.sh": script})
    return lab.jsub("new", "--from", "job.sh").stderr


@pytest.mark.slow
def test_a_converted_login_script_has_the_profiles_functions(lab):
    lab.remote_write({".bash_profile": "conda() { export ACTIVE=$2; }"})
    script = '#!/bin/bash -l\n#SBATCH -t 5\necho start\nconda activate train\necho "in $ACTIVE"\n'
    converted(lab, script)
    assert lab.run() == lab.plain_sbatch(script) == "start\nin train\n"


@pytest.mark.slow
@pytest.mark.first
def test_a_converted_trap_gets_the_batch_signal(lab):
    converted(lab, "#!/bin/bash\n#SBATCH --time=1\n#SBATCH --signal=B:USR1@60\n"
                   "trap 'echo trapped; kill $!; exit 0' USR1\nsleep 600 &\nwait\n")
    assert lab.run() == "trapped\n"


def test_a_conversions_warnings_survive_a_line_that_starts_with_a_dash(laptop):
    said = converted(laptop,
                     "#!/bin/bash\n#SBATCH -t 5\ncd /scratch/p\nsource venv/bin/activate\nARGS=(\n  --lr 1\n)\n"
                     "case $1 in\n  -h) echo help ;;\nesac\nHERE=$SLURM_SUBMIT_DIR\ncd $HERE\npython a.py\n")
    assert re.findall(r"job.sh:(\d+)", said) == ["3", "4"]


@pytest.mark.slow
@pytest.mark.parametrize("is_repository", [False, True])
def test_empty_folders_that_are_not_ignored_arrive(local_lab, is_repository):
    lab = local_lab
    lab.write({".gitignore": "ignored/\n*.log", ".jsubignore": "dropped\n!ignored/kept/", "old/a.log": ""})
    for name in ["logs", "out/deep/er", "ignored/kept", "ignored/other", "dropped", "__pycache__"]:
        (lab.project / name).mkdir(parents=True)
    if is_repository:
        lab.git("init")
    expected = ["./ignored/kept", "./logs", "./old", "./out/deep/er"]
    assert lab.run("entrypoint: find . -type d -empty | sort").split() == expected
    assert lab.jsub("rerun", "-f").stdout.split() == expected


@pytest.mark.parametrize("text, line", [("entrypoint: python3\u00a0train.py", 1),
                                        ("entrypoint: ls\njob:\n  general:\n    - partition=cpu\u00a0", 4)])
def test_a_no_break_space_is_an_error(local_lab, text, line):
    said = local_lab.refused(text, status=2)
    assert f"jsub.yaml:{line}:" in said and "U+00A0" in said
