"""Checks the rules of docs/architecture.md on who may use what: `check_layers.py [REPOSITORY]`."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A module includes only itself and those in later rows.
ROWS = [
    ["cli"],
    ["ops"],
    ["backend"],
    ["environment", "diagnosis", "importers", "metrics"],
    ["plan", "project"],
    ["jobfile", "job"],
    ["slurm", "config", "snapshot", "transport"],
    ["util"],
]
ROW_OF = {module: number for number, row in enumerate(ROWS) for module in row}

# Each pattern may appear only in the files whose paths start with one of these.
RESERVED = [
    (r'#include "jsub/backend/host/',
     ("backend/host/", "backend/slurm/", "backend/direct/", "backend/google/", "backend/cluster.cpp")),
    (r'#include "jsub/backend/google/', ("backend/google/", "backend/cluster.cpp")),
    (r'#include "jsub/backend/slurm/', ("backend/slurm/", "backend/cluster.cpp")),
    (r'#include "jsub/backend/direct/', ("backend/direct/", "backend/google/", "backend/cluster.cpp")),
    (r'#include "jsub/transport/(?!http|hub|socket)', ("backend/", "transport/")),
    (r'get_setting\(.*"scheduler"\)|(?<!request)(?<!options)\.scheduler\b', ("backend/cluster.cpp", "config/")),
    (r"\b(isatty|sigaction|STD(IN|OUT|ERR)_FILENO|std::c(in|out|err)|fmt::print)\b|/dev/tty", ("cli/",)),
]
SLURM_COMMAND = r"(^|[;&|({]|\b(exec|then|do|timeout \d+)) *(sbatch|squeue|sacct|sacctmgr|scancel|scontrol|sinfo) "


def faults_in_cpp(name: str, line: str) -> Iterator[str]:
    module = name.split("/")[0]
    if module not in ROW_OF:
        yield f"{module} is in no row"
    elif (included := re.match(r'#include "jsub/(\w+)/', line)) and included[1] != module:
        if ROW_OF.get(included[1], -1) <= ROW_OF[module]:
            yield f"{module} may not include {included[1]}"
    for pattern, places in RESERVED:
        if (found := re.search(pattern, line)) and not name.startswith(places):
            yield f"`{found[0]}` belongs in {' or '.join(places)}"


def faults_in_shell(name: str, line: str) -> Iterator[str]:
    # A loader is sent as one command line.
    if len(line) > 120 and not name.endswith("loader.sh"):
        yield "the line is longer than 120 columns"
    if re.search(r"\b(section|fields|tally|report_failure) [^|;]*&& (return|continue|break|exit)\b", line):
        yield "a write to the laptop may fail, so it must not decide what the script does next"
    if not name.startswith("backend/slurm/") and not line.lstrip().startswith("#") and re.search(SLURM_COMMAND, line):
        yield "Slurm's commands belong in backend/slurm/"


def faults_in(repository: Path) -> Iterator[str]:
    for folder, pattern, check in [("src", "*/**/*.cpp", faults_in_cpp), ("include/jsub", "**/*.hpp", faults_in_cpp),
                                   ("templates", "**/*.sh", faults_in_shell)]:
        for path in sorted((repository / folder).glob(pattern)):
            name = str(path.relative_to(repository / folder))
            for number, line in enumerate(path.read_text().splitlines(), 1):
                yield from (f"{folder}/{name}:{number}: {fault}" for fault in check(name, line))


if __name__ == "__main__":
    sys.exit("\n".join(faults_in(Path(sys.argv[1] if len(sys.argv) > 1 else "."))) or None)
