import contextlib
import ctypes
import os

import pytest
import torch
from hypothesis import settings
from probing import probing

from maxfollow_ros.ensemble.bundle import load_bundle
from maxfollow_ros.files import SHARE
from maxfollow_ros.ros.interfaces import provide_interfaces
from maxfollow_ros.sim.composuite.simulator import CompoSuite
from maxfollow_ros.sim.composuite.tasks import SHOWCASE

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)


@pytest.fixture(scope="session")
def shipped():
    return SHARE / "models" / SHOWCASE[0]


@pytest.fixture(scope="session")
def ensemble(shipped):
    return load_bundle(shipped).ensemble


@pytest.fixture(scope="session")
def simulator():
    return CompoSuite(SHOWCASE[0])


@pytest.fixture
def checkpoint(tmp_path):
    """Writes a random actor as CompoSuite's authors saved theirs, and gives its path and module."""

    def write(name="actor.pt", inputs=77, outputs=8, seed=0):
        torch.manual_seed(seed)
        sizes = [(inputs, 64), (64, 64), (64, outputs)]
        layers = [part for size in sizes for part in (torch.nn.Linear(*size), torch.nn.Tanh())]
        actor, path = torch.nn.Sequential(*layers), tmp_path / name
        path.parent.mkdir(exist_ok=True)
        torch.save({"model": actor.state_dict(prefix="pi.mu_net."), "epoch": 1}, path)
        return path, actor

    return write


def load_libraries(paths):
    """LD_LIBRARY_PATH is read only at start-up. A library loads once those it needs have."""
    for _ in paths:
        for path in paths:
            with contextlib.suppress(OSError):
                ctypes.CDLL(path)


@pytest.fixture(scope="session")
def interfaces():
    """The message packages that PyPI lacks, for this process and its children."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("PYTHONPATH", "LD_LIBRARY_PATH"):
            patch.setenv(name, os.environ.get(name, ""))
        for prefix in provide_interfaces(print):
            patch.syspath_prepend(prefix / "python")
            load_libraries(list(prefix.glob("lib/*.so")))
        yield


@pytest.fixture
def probe():
    with probing() as probe:
        yield probe
