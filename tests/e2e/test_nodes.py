import pytest
from harness import until

SHOW = "echo ${RANK-x} ${LOCAL_RANK-x} ${WORLD_SIZE-x} ${MASTER_ADDR-x} ${MASTER_PORT-x}"


def shown(lab, job):
    return sorted(line.split() for line in lab.run(f"entrypoint: {SHOW}\njob: {job}").splitlines())


@pytest.mark.slow
def test_several_tasks_find_each_other(lab):
    rows = shown(lab, "{general: [nodes=2, ntasks-per-node=2]}")
    assert [row[:4] for row in rows] == [[str(rank), str(rank % 2), "4", "localhost"] for rank in range(4)]
    (port,) = {row[4] for row in rows}
    assert 1024 < int(port) < 32768
    assert shown(lab, "{general: [ntasks=2]}")[0][4] != port


@pytest.mark.slow
def test_the_users_own_values_win(lab):
    assert shown(lab, "{general: [ntasks=2], env: [MASTER_ADDR=mine, MASTER_PORT=7, WORLD_SIZE=9]}") == [
        [rank, rank, "9", "mine", "7"] for rank in "01"]


@pytest.mark.slow
def test_a_single_task_is_not_told_that_it_is_distributed(lab):
    assert shown(lab, "{}") == [["x"] * 5]


def test_the_node_launcher_runs_once_on_each_node_with_all_its_cpus(lab):
    log = lab.run("""
        entrypoint: echo $SLURMD_NODENAME $RANK $WORLD_SIZE $(scontrol show step $SLURM_JOB_ID.0 | grep -Po 'CPUs=\\d+')
        job: {launcher: node, general: [nodes=2, ntasks-per-node=2, cpus-per-task=3]}
        """)
    assert sorted(log.splitlines()) == ["node1 0 2 CPUs=12", "node2 1 2 CPUs=12"]


@pytest.mark.slow
def test_any_name_is_free_for_the_jobs_own_variables(lab):
    assert lab.run("entrypoint: echo using srun $nodes $status $launcher $body\n"
                   "job: {launcher: node, env: [nodes=128, status=s, launcher=l, body=b]}") == "using srun 128 s l b\n"


@pytest.mark.slow
def test_no_launcher_runs_once(lab):
    assert [row[:4] for row in shown(lab, "{launcher: none, general: [nodes=2]}")] == [["x", "x", "x", "localhost"]]
    lab.run("entrypoint: exit 6\njob: {launcher: none}", status=6)


@pytest.mark.slow
def test_an_srun_of_the_users_own_does_not_hang(lab):
    assert lab.run("entrypoint: [echo once, srun echo task]\njob: {general: [nodes=2]}") == "once\ntask\ntask\n"
    lab.write({"job.sh": "srun echo inner"})
    assert lab.run("entrypoint: bash job.sh\njob: {general: mem=1G}") == "inner\n"
    assert "job.sh calls srun" in lab.jsub("submit", "--dry-run", "-s", "nodes=2").stderr


@pytest.mark.parametrize("command, job, advice", [
    ("torchrun a.py", "{general: [ntasks-per-node=2]}", "launcher: node"),
    ("python -m torch.distributed.run a.py", "{general: [nodes=2, ntasks=4]}", "launcher: node"),
    ("mpirun ./a", "{general: [ntasks=4]}", "launcher: none"),
    ("torchrun a.py", "{general: [nodes=2, ntasks=2]}", None),
    ("torchrun a.py", "{launcher: node, general: [ntasks-per-node=2]}", None)])
def test_a_launcher_that_does_not_fit_is_pointed_out(laptop, command, job, advice):
    laptop.write({"jsub.yaml": f"entrypoint: {command}\njob: {job}"})
    said = laptop.jsub("submit", "--dry-run").stderr
    assert advice in said if advice else "launcher" not in said


@pytest.mark.slow
@pytest.mark.parametrize("launcher", ["srun", "node"])
def test_one_failed_task_ends_the_others_and_gives_its_status(lab, launcher):
    lab.run("entrypoint: test $SLURM_PROCID = 1 && exit 7; sleep 600\n"
            f"job: {{launcher: {launcher}, general: [nodes=2]}}", status=7)


@pytest.mark.slow
def test_files_that_a_node_sees_late_are_waited_for(lab):
    job = lab.submit("entrypoint: echo ran", "-s", "hold")
    (run,), (archive,) = (lab.root / "runs").iterdir(), (lab.root / "packs").iterdir()
    late = [run / "helpers.sh", archive]
    for path in late:
        path.rename(f"{path}.late")
    lab.jsub("release")
    lab.wait_for_log(job, "")
    for path, is_waited_for in zip(late, [lambda: True, (run / "work").exists]):
        until(is_waited_for)
        path.with_name(f"{path.name}.late").rename(path)
    assert lab.jsub("logs", "-f").stdout == "ran\n"


@pytest.mark.slow
def test_a_log_that_the_login_node_sees_late_is_waited_for(lab):
    job = lab.submit("entrypoint: echo ran")
    lab.jsub("wait")
    hidden = lab.folder / "hidden"
    lab.userdir.joinpath(job["log"]).rename(hidden)
    follower = lab.start("logs", "-f", "-v")
    for _ in range(2):
        until(lambda: "calling logs" in follower.stderr.readline())
    hidden.rename(job["log"])
    assert follower.communicate()[0] == "ran\n"
