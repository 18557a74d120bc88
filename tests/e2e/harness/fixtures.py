"""The fixtures. A server starts when the first test that needs it does, once in each of pytest's workers."""

import fcntl
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from cloud import Discovery, Network
from hub import Hub
from indexes import installed_wheels
from quirks import apply_quirks, without_slurm
from servers import Registry, Site

from .cloud_lab import CloudLab
from .cluster import Cluster, Host
from .labs import HostLab, LocalLab, SlurmLab
from .laptop import Laptop
from .support import slow_after_first

LIBRARIES = ["python=3.11", "cloudpickle", "hydra-core", "ipykernel", "optuna", "pandas", "pytest", "submitit"]


def pytest_configure():
    """A script's `&` makes SIGINT ignored, and the shells that get a test's Ctrl-C would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Starts the longest tests first, and keeps those that install from conda-forge on one worker.

    There they share their downloads. Two of them at once could also want the same MASTER_PORT, since each test cluster
    numbers its jobs from 1.
    """
    for item in items:
        if "conda_forge_lab" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("conda-forge"))
    items.sort(key=lambda item: not (item.get_closest_marker("xdist_group") or item.get_closest_marker("first")))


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


@pytest.fixture(scope="session")
def host(base):
    with Host(base / "host") as running:
        yield running


@pytest.fixture
def laptop(base):
    """A user with no cluster, for what never reaches one."""
    with Laptop(base) as user:
        yield user


@pytest.fixture
def fresh(base, cluster):
    """A user of Slurm who has not run `jsub init` yet."""
    with SlurmLab(base, cluster) as user:
        user.log_in_cheaply()
        yield user


@pytest.fixture
def lab(fresh):
    """A user of Slurm."""
    apply_quirks(fresh, os.environ.get("JSUB_TEST_QUIRKS", ""))
    fresh.init()
    return fresh


@pytest.fixture
def bare_lab(base, bare_cluster):
    """A user of a cluster with no accounting."""
    with SlurmLab(base, bare_cluster) as user:
        apply_quirks(user, os.environ.get("JSUB_TEST_QUIRKS", ""))
        user.init()
        yield user


@pytest.fixture(params=slow_after_first(["lab", "bare_lab"]))
def either_lab(request):
    """A user of Slurm with accounting, or without."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def host_lab(base, host):
    """A user of an sshd host with no scheduler."""
    with HostLab(base, host) as user:
        user.log_in_cheaply()
        user.remote_write({".login_path": f"{without_slurm(host)}\n"})
        user.init()
        yield user


@pytest.fixture
def local_lab(base):
    """A user of the built-in cluster, which needs no server."""
    with LocalLab(base) as user:
        user.init()
        yield user


@pytest.fixture(params=["lab", "host_lab", "local_lab"])
def any_lab(request):
    """A user of Slurm, of a host with no scheduler, or of this machine."""
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def micromamba():
    path = shutil.which("micromamba")
    if not path:
        assert not os.environ.get("CI"), "CI must have micromamba on PATH"
        pytest.skip("micromamba is not on PATH")
    return path


@pytest.fixture
def conda_lab(lab, micromamba):
    """A user whose cluster has micromamba."""
    shutil.copy(micromamba, lab.remote_folder("bin"))
    return lab


@pytest.fixture
def conda_forge_lab(conda_lab, base):
    """A user who installs real packages, which are downloaded only once for all such tests."""
    packages = base / "conda-packages"
    packages.mkdir(exist_ok=True)
    os.chown(packages, conda_lab.cluster.owner.pw_uid, conda_lab.cluster.owner.pw_gid)
    conda_lab.export(CONDA_PKGS_DIRS=packages)
    conda_lab.timeout = 900
    return conda_lab


def install_once(micromamba, name, packages):
    """Installs from conda-forge, and keeps that between runs where the cluster's account can read it."""
    folder = Path(f"/var/tmp/jsub-test-tools-{os.geteuid()}")
    folder.mkdir(0o755, exist_ok=True)
    assert folder.stat().st_uid == os.geteuid(), f"{folder} belongs to someone else"
    ready = folder / name / "ready"
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not ready.exists() or ready.read_text() != " ".join(packages):
            shutil.rmtree(folder / name, ignore_errors=True)
            subprocess.run([micromamba, "create", "--yes", "--quiet", "--prefix", folder / name, "--override-channels",
                            "--channel", "conda-forge", *packages], check=True, umask=0o022,
                           env=os.environ | {"HOME": str(folder), "MAMBA_ROOT_PREFIX": str(folder)})
            ready.write_text(" ".join(packages))
    return folder / name


@pytest.fixture(scope="session")
def tools(micromamba):
    return install_once(micromamba, "env", ["conda", "apptainer"])


@pytest.fixture(scope="session")
def python_tools(micromamba):
    return install_once(micromamba, "python",
                        ["python=3.12", "uv=0.12", "pixi=0.69", "huggingface_hub=1", "transformers",
                         "datasets", "hatchling", "editables", "setuptools", "setuptools-scm"])


@pytest.fixture(scope="session")
def libraries(micromamba):
    """A Python 3.11 with the libraries that jsub's package is used with."""
    return install_once(micromamba, "libraries", LIBRARIES) / "bin/python"


@pytest.fixture(scope="session")
def real_wheels(python_tools):
    return installed_wheels(python_tools, ["huggingface-hub", "hatchling", "editables", "setuptools", "setuptools-scm"])


@pytest.fixture(scope="session")
def discovery(micromamba):
    return Discovery(install_once(micromamba, "discovery", Discovery.PACKAGES))


@pytest.fixture(scope="session")
def network():
    yield (made := Network())
    made.close()


@pytest.fixture
def fresh_cloud(base, network, discovery):
    """A user of Google Cloud who has not run `jsub init` yet."""
    with CloudLab(base, network, discovery) as user:
        yield user


@pytest.fixture
def cloud_lab(fresh_cloud):
    fresh_cloud.init()
    return fresh_cloud


@pytest.fixture(params=["lab", "local_lab"])
def both_labs(request):
    """A user of Slurm, or of this machine."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def hub():
    with Hub() as running:
        yield running


@pytest.fixture
def container_lab(lab, tools):
    lab.install_apptainer(tools)
    return lab


@pytest.fixture(scope="session")
def registry(base):
    running = Registry(base / "registry")
    yield running
    running.stop()


@pytest.fixture
def site():
    with Site() as running:
        yield running
