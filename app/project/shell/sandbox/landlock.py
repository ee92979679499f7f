"""Landlock: the kernel refuses what was not granted. It needs no program and no privilege."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from . import landlock_exec
from .interface import Layout, Wrapper
from .places import private_temp, shared_folders

OLDEST_ABI = 3
"""The ABI of Linux 6.2. Under an older one, a command can truncate any file."""
_PROGRAM = (sys.executable, "-I", "-S", landlock_exec.__file__)
# Python's multiprocessing keeps its locks in /dev/shm.
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "shm")


class Access(IntEnum):
    NONE = 0
    READ = 1
    WRITE = 2
    CONNECT = 3
    """Writing, and connecting to the Unix sockets there."""


@dataclass(frozen=True)
class Landlock:
    abi: int
    has_loopback: bool
    """The command gets a private network, which takes a namespace. Without one it can open no IP socket."""
    name = "Landlock"
    filters_ports = False

    def wrap(self, layout: Layout) -> Wrapper:
        temp = private_temp(layout.root)
        # A link's target is listed too, if a command may read it.
        toolchains = [place for place in layout.readable if place == place.resolve()]
        rules = {
            **dict.fromkeys((place for place in toolchains if not place.is_relative_to(temp)), Access.READ),
            **dict.fromkeys((Path("/dev"), *shared_folders(), *layout.hidden), Access.NONE),
            **dict.fromkeys((Path("/dev", name) for name in _DEVICES), Access.WRITE),
            **dict.fromkeys((layout.root, *layout.git.folders), Access.WRITE),
            **dict.fromkeys((layout.cache, temp), Access.CONNECT),
        }
        grants = [f"{access.name}={place}" for place, access in _grants(Path("/"), Access.READ, rules)]
        network = "shared" if layout.link.is_prepared else "new" if self.has_loopback else "none"
        # With no runtime folder, pnpm 12 keeps its locks in /tmp itself.
        variables = dict.fromkeys(("TMPDIR", "XDG_RUNTIME_DIR"), str(temp))
        return Wrapper([*_PROGRAM, network, str(self.abi), *grants, "--"], variables)

    def network_holder(self) -> list[str]:
        return [*_PROGRAM, "hold", "--"] if self.has_loopback else []


def _grants(place: Path, inherited: Access, rules: Mapping[Path, Access]) -> Iterator[tuple[Path, Access]]:
    """Landlock has no deny rule, so a folder that holds something hidden is granted entry by entry.

    A command can then list the hidden names, and cannot create files in the folders above them.
    """
    access, depth = rules.get(place, inherited), len(place.parts)
    inner = {
        path: rule for path, rule in rules.items() if path.parts[:depth] == place.parts and path != place
    }
    names = {path.parts[depth] for path in inner}
    if any(rule < access for rule in inner.values()):
        with suppress(OSError):
            names.update(os.listdir(place))  # noqa: PTH208
    elif access:
        yield place, access
    for name in sorted(names):
        below = {path: rule for path, rule in inner.items() if path.parts[depth] == name}
        yield from _grants(place / name, access, below)
