"""In a container, the memory that counts is the container's."""

from types import SimpleNamespace

import psutil
import pytest

from app.core.errors import SetupError
from app.core.models import window
from app.core.models.network import Layer, Network
from app.setup import catalog, machine

GIB = 2**30
HOST = 64 * GIB


@pytest.fixture
def confine(tmp_path, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=HOST))
    monkeypatch.setattr(machine, "gpu_memory", lambda: 0)
    monkeypatch.setattr(window, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(window, "CGROUP_ROOT", tmp_path / "groups")

    def write(memberships, limits):
        window.OWN_CGROUPS.write_text(memberships)
        for name, limit in limits.items():
            file = window.CGROUP_ROOT / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"{limit}\n")

    return write


@pytest.mark.parametrize(
    ("memberships", "limits", "memory"),
    [
        ("0::/\n", {"memory.max": 8 * GIB}, 8 * GIB),
        ("0::/pod/app\n", {"pod/app/memory.max": "max", "pod/memory.max": 6 * GIB}, 6 * GIB),
        ("0::/pod/app\n", {"pod/app/memory.max": 4 * GIB, "pod/memory.max": 6 * GIB}, 4 * GIB),
        ("5:cpu:/x\n4:memory:/docker/ab\n0::/\n", {"memory/memory.limit_in_bytes": 8 * GIB}, 8 * GIB),
        ("4:memory:/job\n", {"memory/job/memory.limit_in_bytes": 2 * GIB}, 2 * GIB),
        ("4:memory:/\n", {"memory/memory.limit_in_bytes": 2**63 - 4096}, HOST),
        ("0::/ours\n", {"ours/memory.max": "max", "other/memory.max": GIB}, HOST),
    ],
)
def test_the_tightest_limit_above_us_is_the_memory(confine, memberships, limits, memory):
    confine(memberships, limits)
    assert window.system_memory() == memory


def test_a_container_gets_a_smaller_window_than_its_host(confine):
    network = Network(4 * GIB, 8_000_000_000, 131072, [Layer(4096)] * 32)
    assert window.fit_window(network, window.system_memory()) == 131072
    confine("0::/\n", {"memory.max": 9 * GIB})
    assert window.fit_window(network, window.system_memory()) == 8192


def test_setup_refuses_a_model_that_only_the_host_could_hold(confine):
    machine.require_memory(catalog.DEFAULT)
    confine("0::/\n", {"memory.max": 4 * GIB})
    with pytest.raises(SetupError, match=r"has 4\.3 GB"):
        machine.require_memory(catalog.DEFAULT)
