"""What tests/e2e and tests/contract share: a laptop, the clusters that it can use, and the fixtures for both."""

from .cluster import Cluster
from .conda import tool
from .labs import SlurmLab
from .laptop import Laptop
from .support import (JSUB, REPOSITORY, TIMEOUT, copy_example, processes_with, slow_after_first, tree, until,
                      write_files)

__all__ = ["JSUB", "REPOSITORY", "TIMEOUT", "Cluster", "Laptop", "SlurmLab", "copy_example", "processes_with",
           "slow_after_first", "tool", "tree", "until", "write_files"]
