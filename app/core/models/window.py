"""Chooses a context window that fits in memory beside the model's weights."""

import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from .network import Network
from .profile import MIN_TOOL_WINDOW, SMALL_PARAMETERS

MEMORY_SHARE = 0.6
"""The rest is for the editor, the tests and the system."""
GPU_SHARE = 0.9
"""The rest is for the display and the server's own buffers."""
_SLIGHT_SHARE = 0.1
"""A cache of this share of the weights does not decide whether a model runs, so it is always granted."""
_SMALL_MODEL_CACHE_BYTES = 2e9
"""A small model is shown little, and the server takes the whole cache's memory at once."""
_UNKNOWN_COST_WINDOW = 16384
OWN_CGROUPS = Path("/proc/self/cgroup")
CGROUP_ROOT = Path("/sys/fs/cgroup")
_LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}
"""By controller. Version 2 of control groups names none."""


def fit_window(network: Network, memory_bytes: int, gpu_bytes: int = 0) -> int:
    """Pass total memory, not free: a changed window reloads the model."""
    if not network.cache_bytes(1):
        return min(_UNKNOWN_COST_WINDOW, network.trained_window or _UNKNOWN_COST_WINDOW)
    # A model that spills out of the GPU is several times slower, so a smaller window inside it comes first.
    spare = usable_memory(0, gpu_bytes) - network.weight_bytes
    if spare < network.cache_bytes(MIN_TOOL_WINDOW):
        spare = usable_memory(memory_bytes, gpu_bytes) - network.weight_bytes
    spare = max(spare, network.weight_bytes * _SLIGHT_SHARE)
    if 0 < network.parameters < SMALL_PARAMETERS:
        spare = min(spare, _SMALL_MODEL_CACHE_BYTES)
    largest = network.trained_window or _UNKNOWN_COST_WINDOW
    window = MIN_TOOL_WINDOW
    while window < largest and network.cache_bytes(min(2 * window, largest)) <= spare:
        window *= 2
    return min(window, largest)


def usable_memory(memory_bytes: int, gpu_bytes: int) -> float:
    """What a model and its cache may take."""
    return memory_bytes * MEMORY_SHARE + gpu_bytes * GPU_SHARE


def system_memory() -> int:
    """The machine's memory, or less in a container or another control group that has a limit."""
    import psutil

    return min([psutil.virtual_memory().total, *_memory_limits()])


def _memory_limits() -> Iterator[int]:
    """Of our control group and each group above it. A container sees its own group as the topmost."""
    try:
        memberships = OWN_CGROUPS.read_text(errors="replace")
    except OSError:  # Only Linux has control groups.
        return
    for controller, path in re.findall(r"(?m)^\d+:(|memory):/(.*)$", memberships):
        for group in (Path(path), *Path(path).parents):
            with suppress(OSError, ValueError):  # A group with no limit has no file, or says "max".
                yield int((CGROUP_ROOT / controller / group / _LIMIT_FILES[controller]).read_text())


@cache
def gpu_memory() -> int:
    """Bytes, in NVIDIA's cards or else AMD's on Linux. Apple's GPU shares the system's memory."""
    query = ["nvidia-smi", "--query-gpu=memory.total", "--format=csv,noheader,nounits"]
    try:
        listed = subprocess.run(query, capture_output=True, text=True, timeout=5, check=True).stdout
        return sum(int(size) for size in listed.split() if size.isdecimal()) * 2**20
    except (OSError, subprocess.SubprocessError):
        cards = Path("/sys/class/drm").glob("card[0-9]/device/mem_info_vram_total")
        return sum(int(card.read_text()) for card in cards)
