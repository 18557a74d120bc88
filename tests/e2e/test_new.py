"""`jsub new`, and the job file's schema."""

import json
import re
import subprocess

import jsonschema
import pytest
import yaml
from harness import REPOSITORY, TIMEOUT

SCRIPTS = sorted((REPOSITORY / "tests/e2e/sbatch").iterdir())
SCHEMA = json.loads((REPOSITORY / "docs/jsub.schema.json").read_text())
RESOURCES = """JobName Partition Account QOS TimeLimit TimeMin NumNodes NumCPUs NumTasks CPUs/Task TRES Socks/Node
    NtasksPerN:B:S:C MinCPUsNode MinMemoryNode MinMemoryCPU MinTmpDiskNode Features OverSubscribe Contiguous ReqNodeList
    ExcNodeList TresPerNode TresPerJob TresPerTask Nice Requeue MailUser MailType Comment ArrayTaskId ArrayTaskThrottle
    JobState ExitCode""".split()


def settings_of(lab, job):
    """What `scontrol show job` says of each task."""
    shown = lab.cluster.run("scontrol", "show", "job", job).strip().split("\n\n")
    tasks = [dict(re.findall(r"(\S+?)=(.*?)(?= +\S+=|\s*$)", task, re.MULTILINE)) for task in shown]
    return sorted(tasks, key=lambda task: task.get("ArrayTaskId", ""))


def lines_in(*paths):
    return [line for path in dict.fromkeys(paths) for line in open(path) if not line.startswith(("jsub: ", "srun: "))]


@pytest.mark.slow
@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_a_conversion_asks_for_the_same_and_prints_the_same(lab, script, request):
    files = {script.name: script.read_bytes(), "data/input.txt": "one\ntwo\nthree\n", "logs/.keep": ""}
    lab.write(files)
    lab.remote_write({f"original/{name}": text for name, text in files.items()} | {
        "modules/gcc/12.lua": 'setenv("CC", "gcc-12")', "modules/cuda/12.1.lua": 'setenv("CUDA_HOME", "/cuda/12.1")',
        ".conda/envs/mine/conda-meta/history": "", ".conda/envs/mine/bin/tool": "#!/bin/sh\necho tool of mine\n",
        ".bash_profile": "export MODULEPATH=~/modules"})
    if "conda" in script.read_text():
        (lab.home / "miniconda3").symlink_to(request.getfixturevalue("tools"))

    lab.jsub("new", "--from", script.name)
    jsonschema.validate(yaml.safe_load((lab.project / "jsub.yaml").read_text()), SCHEMA)
    job = lab.submit()
    lab.jsub("wait", status=None)
    line = f"bash -lc 'cd original && sbatch --parsable {script.name}'"
    original = subprocess.run(["ssh", "-F", lab.ssh_config, "lab", line], capture_output=True, text=True, check=True,
                              timeout=TIMEOUT).stdout.strip()
    lab.jsub("wait", original, status=None)

    theirs, ours = settings_of(lab, original), settings_of(lab, job["id"])
    assert [{key: task.get(key) for key in RESOURCES} for task in ours] == [
        {key: task.get(key) for key in RESOURCES} for task in theirs]
    for their_task, our_task in zip(theirs, ours):
        printed = lines_in(their_task["StdOut"], their_task["StdErr"])
        in_order = sorted if "srun" in script.read_text() else list
        assert printed and in_order(lines_in(our_task["StdOut"], our_task["StdErr"])) == in_order(printed)


def test_modules_and_conda_get_their_own_keys_with_no_cluster_set_up(laptop):
    laptop.write({"job.sh": """
        #!/bin/bash
        #SBATCH -N 2 --gres gpu:1  # two
        module load cuda/12.1
        conda activate mine
        #SBATCH --mem=1T
        srun python train.py
        """})
    assert "job.sh:5: sbatch ignores this line" in laptop.jsub("new", "--from", "job.sh").stderr
    made = yaml.safe_load((laptop.project / "jsub.yaml").read_text())
    assert (made["entrypoint"], made["environment"]) == (["srun python train.py"], {"name": "mine"})
    assert [made["job"][key] for key in ["general", "module", "launcher"]] == [
        ["nodes=2", "gres=gpu:1"], ["cuda/12.1"], "none"]


@pytest.mark.parametrize("line, advice", [
    ("#SBATCH hetjob", "heterogeneous"), ("#SBATCH --nodse=2", "'nodes'"), ("#SBATCH -J 'open", "never closed"),
    ("#PBS -l nodes=2", "#PBS"), ("#BSUB -n 2", "#BSUB"),
    ("#SBATCH –mem=2G", "en dash"), ("#SBATCH --mem = 4G", "not an option")])
def test_what_cannot_be_converted_is_refused_with_its_line(laptop, line, advice):
    laptop.write({"job.sh": f"#!/bin/bash\n{line}\nls\n"})
    said = laptop.jsub("new", "--from", "job.sh", status=2).stderr
    assert "job.sh:2: " in said and advice in said and not (laptop.project / "jsub.yaml").exists()


def test_a_conversion_points_out_what_differs_and_takes_arguments(laptop):
    laptop.write({"job.sh": "#!/bin/bash\n#SBTACH -t 5\ncd $WORK/p || exit\npython ~/p/a.py\npython b.py",
                 "a.py": "x = 1"})
    said = laptop.jsub("new", "--from", "job.sh").stderr
    assert re.findall(r"job.sh:(\d)", said) == ["2", "3", "4"]
    assert "python b.py --lr 1" in laptop.jsub("submit", "--dry-run", "--", "--lr", "1").stdout
    assert "not an sbatch script" in laptop.jsub("new", "--from", "a.py", status=2).stderr
    assert "is a program" in laptop.jsub("submit", "a.py", status=2).stderr


@pytest.mark.slow
def test_starters_use_what_is_there_and_never_overwrite(lab):
    lab.jsub("new")
    assert lab.run().startswith("Hello from ")
    lab.write({"jsub.yaml": "mine"})
    assert "already a jsub.yaml" in lab.jsub("new", "mpi", status=1).stderr
    assert (lab.project / "jsub.yaml").read_text() == "mine"

    lab.write({"requirements.txt": "numpy", "train.py": ""})
    for starter in ["plain", "pytorch", "tensorflow", "mpi", "container"]:
        (lab.project / "jsub.yaml").unlink()
        lab.jsub("new", starter)
        made = yaml.safe_load((lab.project / "jsub.yaml").read_text())
        jsonschema.validate(made, SCHEMA)
        assert made["environment"].get("file") == (None if starter == "container" else "requirements.txt")
        assert "train.py" in made["entrypoint"][0] and lab.json("check")["can_start"]


def described_keys(schema):
    """The keys of the first mapping that a part of the schema describes."""
    if "properties" in schema:
        return schema["properties"]
    if "$ref" in schema:
        return described_keys(SCHEMA["definitions"][schema["$ref"].split("/")[-1]])
    return next(filter(None, map(described_keys, schema.get("anyOf", []))), None)


@pytest.mark.parametrize("path", ["", "environment", "job", "job resume", "datasets"])
def test_the_schema_has_the_parsers_keys(laptop, path):
    keys, job_file = described_keys(SCHEMA), {"zzzzzz": 1}
    for key in path.split():
        keys = described_keys(keys[key])
    for key in reversed(path.split()):
        job_file = {key: job_file}
    said = laptop.refused(yaml.dump({"entrypoint": "ls"} | job_file), "--dry-run", status=2)
    assert set(re.search(r"The keys here are (.*)\.", said)[1].split(", ")) == set(keys)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"entrypoint": "ls"} | job_file, SCHEMA)
    for key in keys:
        for value in keys[key].get("enum", []):
            assert "#SBATCH" in laptop.jsub("submit", "--dry-run", write_job(laptop, {path: {key: value}})).stdout


def write_job(lab, sections):
    lab.write({"other.yaml": yaml.dump({"entrypoint": "ls"} | sections)})
    return "other.yaml"
