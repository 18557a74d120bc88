"""Runs every test that takes `user` against each backend of backends.py."""

import pytest
from backends import BACKENDS, FEATURES
from harness import Laptop

pytest_plugins = ["harness.fixtures"]


class LaptopOnly:
    """Hides whatever a lab has beyond a laptop, so that a test can see the backend only through jsub."""

    def __init__(self, lab):
        self._lab = lab

    def __getattr__(self, name):
        if name != "project" and not hasattr(Laptop, name):
            raise AttributeError(f"a contract test cannot use `{name}`, which not every backend has")
        return getattr(self._lab, name)


def marks_of(backend):
    return [pytest.mark.slow] * backend.is_slow


def pytest_generate_tests(metafunc):
    """A backend that lacks what a test needs gets a case of test_refusals.py in its place."""
    if "lacked_feature" in metafunc.fixturenames:
        metafunc.parametrize("backend, lacked_feature", [
            pytest.param(backend, feature, id=f"{backend.name}-{feature}", marks=marks_of(backend))
            for backend in BACKENDS for feature in backend.lacks])
    elif "backend" in metafunc.fixturenames:
        needed = {feature for marker in metafunc.definition.iter_markers("needs") for feature in marker.args}
        assert needed <= FEATURES.keys(), f"backends.py has no feature {needed - FEATURES.keys()}"
        metafunc.parametrize("backend", [pytest.param(backend, id=backend.name, marks=marks_of(backend))
                                         for backend in BACKENDS if needed.isdisjoint(backend.lacks)])


@pytest.fixture
def user(request, backend):
    """A user whose default cluster is the backend."""
    return LaptopOnly(request.getfixturevalue(backend.fixture))
