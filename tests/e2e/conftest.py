import os
import shutil
import tempfile
from pathlib import Path

import pytest
from harness import Cluster, Lab


@pytest.fixture(scope="session")
def base():
    """A folder with a short path that the cluster's account can enter."""
    folder = Path(tempfile.mkdtemp(prefix="jsub-e2e-", dir="/tmp"))
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(scope="session")
def cluster(base):
    with Cluster(base / "cluster", accounting=True) as running:
        yield running


@pytest.fixture(scope="session")
def bare_cluster(base):
    with Cluster(base / "bare", accounting=False) as running:
        yield running


@pytest.fixture
def fresh(base, cluster):
    """A user who has not run `jsub init` yet."""
    with Lab(base, cluster) as user:
        yield user


@pytest.fixture
def lab(fresh):
    fresh.init()
    return fresh


@pytest.fixture
def bare_lab(base, bare_cluster):
    """A user of a cluster with no accounting."""
    with Lab(base, bare_cluster) as user:
        user.init()
        yield user


@pytest.fixture(params=["lab", "bare_lab"])
def either_lab(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def conda_lab(lab):
    """A user whose cluster has micromamba."""
    micromamba = shutil.which("micromamba")
    if not micromamba:
        assert not os.environ.get("CI"), "CI must have micromamba on PATH"
        pytest.skip("micromamba is not on PATH")
    shutil.copy(micromamba, lab.remote_folder("bin"))
    return lab
