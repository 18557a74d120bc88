import shutil

import pytest
from harness import JSUB, slow_after_first


def test_items_are_shell_run_once_per_task_in_the_work_folder(lab):
    lab.write({"x.py": "import os; os.write(1, os.environ['CUDA_VISIBLE_DEVICES'].encode() + b'\\n')",
               "job.sh": "echo $A", "configs/a.cfg": "#!/bin/sh\necho cfg $SLURM_PROCID"})
    log = lab.run("""
        entrypoint:
          - CUDA_VISIBLE_DEVICES="0,1" python3 x.py
          - A=exported
          - bash job.sh
          - ./configs/a.cfg
          - echo loss: 3
          - echo "a #b"
        job:
          general: [ntasks=2]
          setup: echo once
        """)
    assert sorted(log.splitlines()) == sorted(["0,1", "exported", "loss: 3", "a #b"] * 2 + ["cfg 0", "cfg 1", "once"])


def test_the_folders_have_both_names_and_chdir_moves_only_the_entrypoint(lab):
    lab.write({"src/a": ""})
    job = lab.submit("""
        entrypoint: echo $PWD $JSUB_WORKDIR $TACC_WORKDIR $JSUB_USERDIR $TACC_USERDIR $JSUB_LOGDIR $TACC_SLURM_USERLOG
        job: {general: [chdir=src]}
        """)
    assert lab.jsub("logs", "-f").stdout.split() == [
        job["workdir"] + "/src", *[job["workdir"]] * 2, *[str(lab.userdir)] * 2, *[f"{lab.userdir}/slurm_log"] * 2]


@pytest.mark.parametrize("item, status", slow_after_first([
    ("false && echo x", 1), ("(exit 7) | cat && echo later", 7), ("A=$(exit 3)", 3), ("exit 4", 4),
    ("set -eu\n  - for s in 6 0; do (exit $s); done", 6), ("no-such-program", 127),
    ("|\n    (exit 5)\n    echo later", 5)]))
def test_the_first_item_to_fail_ends_the_job(local_lab, item, status):
    assert "later" not in local_lab.run(f"entrypoint:\n  - {item}\n  - echo later\n", status=status).splitlines()


def test_what_is_no_failure(local_lab):
    lab = local_lab
    assert lab.run("""
        entrypoint:
          - yes | head -1
          - false | cat || true
          - declare -a B=(x y)
          - if false; then true; fi
          - echo "[$UNSET]" $# $A ${B[1]}
        job: {setup: declare -x A=1}
        """) == "y\n[] 0 1 y\n"


def test_a_failed_setup_line_stops_the_job(local_lab):
    assert local_lab.run("entrypoint: echo ran\njob: {setup: [(exit 9), echo ran]}", status=9) == (
        "jsub: this command ended with status 9: (exit 9)\n")


@pytest.mark.slow
def test_modules_load_in_a_shell_that_lacks_the_function(lab):
    lab.remote_write({"modules/tool/1.0.lua": 'setenv("TOOL", "loaded")',
                      ".bash_profile": "export MODULEPATH=~/modules; unset -f module ml; unset BASH_ENV"})
    assert lab.run("entrypoint: echo $TOOL\njob: {module: tool/1.0}") == "loaded\n"
    log = lab.run("entrypoint: echo it ran\njob: {module: absent}", status=1)
    assert "module load absent" in log and "it ran" not in log


@pytest.mark.slow
def test_cpus_per_task_reaches_the_step(lab):
    assert lab.run("entrypoint: scontrol show step $SLURM_JOB_ID.0 | grep -o 'CPUs=[0-9]*'\n"
                   "job: {launcher: srun, general: [ntasks=1, cpus-per-task=3]}") == "CPUs=3\n"


@pytest.mark.slow
def test_export_none_does_not_reach_the_step(lab):
    # An unprivileged slurmd cannot fetch a login environment, so the test sets what the option would leave behind.
    assert lab.run("entrypoint: echo $A $JSUB_USERDIR\njob: {env: [A=kept, SLURM_EXPORT_ENV=NONE]}") == (
        f"kept {lab.userdir}\n")


@pytest.mark.slow
def test_a_submit_from_inside_a_job_drops_that_jobs_variables(lab):
    shutil.copy(JSUB, lab.remote_folder("bin") / "jsub")
    lab.write({"inner/jsub.yaml": "entrypoint: echo [$SLURM_MEM_PER_NODE] $SLURM_MEM_PER_CPU $SLURM_NTASKS\n"
                                  "job: {general: [mem-per-cpu=100M]}"})
    log = lab.run("""
        entrypoint:
          - test $SLURM_PROCID = 0 || exit 0
          - ~/bin/jsub init --local >/dev/null 2>&1
          - ~/bin/jsub submit -f inner 2>/dev/null
        job: {general: [mem=2G, ntasks=2]}
        """)
    assert log == "[] 100\n"


@pytest.mark.slow
def test_the_jobs_umask_is_the_users(lab):
    lab.remote_write({".bash_profile": "umask 027"})
    assert lab.run("entrypoint: umask\njob: {env: KEY}", env={"KEY": "x"}) == "0027\n"
