"""The scripts that guard the build: each must fail for the faults that it is there to catch."""

import shutil
import subprocess
import sys

import pytest
from harness import REPOSITORY, write_files

CALL = "calls/jobs/sample.sh"
SAMPLE = """\
# Requires: lib/paths
# Inputs: path
# Sections: size:number

main() {
  [[ -e $in_path ]] || no_such_path "$in_path"
  section size
  stat --format=%s -- "$in_path"
}
"""


def run_script(name, *arguments):
    result = subprocess.run([sys.executable, "-B", REPOSITORY / "scripts" / name, *arguments], capture_output=True,
                            text=True)
    return result.returncode, result.stderr


def bundle_with(call, folder):
    """Bundles a copy of templates/ that has one more call."""
    shutil.copytree(REPOSITORY / "templates", folder / "templates")
    write_files(folder / "templates", {CALL: call})
    return run_script("bundle.py", folder / "templates", folder / "generated")


def test_a_new_call_gets_a_typed_request_and_a_whole_bundle(tmp_path):
    assert bundle_with(SAMPLE, tmp_path) == (0, "")
    header = (tmp_path / "generated/jsub/backend/host/calls.hpp").read_text()
    struct = header.split("struct Sample {")[1].split("\n};")[0]
    assert "std::string path = {};" in struct and "std::int64_t size = {};" in struct
    (bundle,) = tmp_path.glob("generated/bundles/Sample.*")
    assert "no_such_path() {" in bundle.read_text()


@pytest.mark.parametrize("right, wrong, message", [
    ("-e $in_path", "-e $in_paht", "undeclared input: paht"),
    ("section size", "section szie", "undeclared section: szie"),
    ("Inputs: path", "Inputs: path depth", "unused input: depth"),
    ("size:number", "size:number owner?", "unused section: owner"),
    ("size:number", "size:integer", "unknown type: integer"),
    ("# Requires: lib/paths\n", "", "in the bundle of calls/jobs/sample, no script defines: no_such_path"),
    ("lib/paths", "lib/pahts", "no such script: lib/pahts"),
    ("lib/paths", "lib/paths calls/files/cat", "a call cannot be required: calls/files/cat"),
    ("main()", "start()", "a call must define: main"),
])
def test_a_fault_in_a_script_fails_the_build(tmp_path, right, wrong, message):
    assert bundle_with(SAMPLE.replace(right, wrong), tmp_path) == (1, f"templates/{CALL}: error: {message}\n")
    assert not (tmp_path / "generated").exists()


# A line, a file where it is a fault, a file where it is none, and the fault.
RULES = [
    ('#include "jsub/ops/outage.hpp"', "src/job/a.cpp", "src/cli/a.cpp", "job may not include ops"),
    ('#include "jsub/job/job.hpp"', "include/jsub/jobfile/a.hpp", "include/jsub/job/a.hpp",
     "jobfile may not include job"),
    ("int a;", "src/workflow/a.cpp", "src/util/a.cpp", "workflow is in no row"),
    ('#include "jsub/backend/host/calls.hpp"', "src/ops/jobs/a.cpp", "src/backend/slurm/a.cpp", "belongs in backend/"),
    ('#include "jsub/backend/slurm/site.hpp"', "src/backend/host/a.cpp", "src/backend/cluster.cpp",
     "belongs in backend/slurm/ or backend/cluster.cpp"),
    ('#include "jsub/backend/direct/site.hpp"', "src/backend/slurm/a.cpp", "src/backend/direct/a.cpp",
     "belongs in backend/direct/ or backend/google/"),
    ('#include "jsub/transport/request.hpp"', "src/ops/a.cpp", "src/backend/a.cpp",
     "belongs in backend/ or transport/"),
    ('if (profile.scheduler == "none")', "src/plan/a.cpp", "src/config/a.cpp", "`.scheduler` belongs in"),
    ('get_setting(profile, "scheduler")', "src/ops/a.cpp", "src/backend/cluster.cpp", '"scheduler")` belongs in'),
    *[(line, "src/ops/a.cpp", "src/cli/a.cpp", f"`{line}` belongs in cli/")
      for line in ["isatty", "sigaction", "STDIN_FILENO", "std::cerr", "fmt::print", "/dev/tty"]],
    *[(line, "templates/lib/a.sh", "templates/backend/slurm/a.sh", "Slurm's commands belong in backend/slurm/")
      for line in ["  sbatch job.sh", "rows=$(squeue -h)", "true && scancel 1", "timeout 5 sacct -X"]],
]


@pytest.mark.parametrize("line, wrong_place, right_place, fault", RULES, ids=[rule[0] for rule in RULES])
def test_a_line_in_the_wrong_layer_fails_lint(tmp_path, line, wrong_place, right_place, fault):
    write_files(tmp_path, {wrong_place: line, right_place: line})
    status, said = run_script("check_layers.py", tmp_path)
    (report,) = said.splitlines()
    assert status == 1 and report.startswith(f"{wrong_place}:1: ") and fault in report


def test_a_long_shell_line_fails_lint(tmp_path):
    write_files(tmp_path, {"templates/a.sh": f"{'x' * 120}\n{'x' * 121}\n"})
    assert run_script("check_layers.py", tmp_path) == (1, "templates/a.sh:2: the line is longer than 120 columns\n")


def test_what_only_resembles_a_fault_passes_lint(tmp_path):
    write_files(tmp_path, {"src/ops/a.cpp": '#include "jsub/transport/http.hpp"\nfmt::format("{}", options.scheduler);',
                           "templates/a.sh": "# Asks the queue; squeue may fail.\nneed_scheduler squeue || exit"})
    assert run_script("check_layers.py", tmp_path) == (0, "")
