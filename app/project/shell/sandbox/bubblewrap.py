"""bubblewrap: the command gets its own view of the files, the network and the processes."""

import functools
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...contents import read_bytes
from .. import system
from .interface import Layout, Wrapper
from .places import shared_folders

_BASE = (
    *("--unshare-pid", "--unshare-ipc", "--die-with-parent", "--new-session"),
    *("--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
)
_HOME_CACHES = (".cache", ".m2", ".gradle", ".cargo", "go/pkg")

Mount = tuple[Path, tuple[str, ...]]
"""A place in the sandbox, and the options that come before its path."""


@dataclass(frozen=True)
class Bubblewrap:
    program: str
    name = "bubblewrap"
    filters_ports = False

    def wrap(self, layout: Layout) -> Wrapper:
        root = layout.root
        mounts: list[Mount] = [(place, ("--tmpfs",)) for place in shared_folders()]
        mounts += self._cache_overlays(root)
        mounts += [(place, ("--ro-bind", str(place))) for place in layout.readable]
        if layout.overlay:
            mounts.append((root, _overlay(root)))
        else:
            mounts += [(place, ("--bind", str(place))) for place in (root, *layout.git.folders)]
            mounts += [(place, ("--ro-bind", str(place))) for place in layout.git.controls if place.exists()]
        mounts.append((layout.cache, ("--bind", str(layout.cache))))
        for secret in (*layout.hidden, *_sockets()):
            if _is_visible(secret, mounts):
                mounts.append((secret, ("--tmpfs",) if secret.is_dir() else ("--ro-bind", os.devnull)))
        mounts.sort(key=lambda mount: len(mount[0].parts))
        options = [word for place, before in mounts for word in (*before, str(place))]
        network = [] if layout.link.is_prepared else ["--unshare-net"]
        return Wrapper([self.program, *network, *_BASE, *options, "--"], {"TMPDIR": "/tmp"})

    def network_holder(self) -> list[str]:
        user = ["--unshare-user", "--cap-add", "CAP_NET_RAW"] if os.geteuid() else []
        return [self.program, *user, "--unshare-net", "--dev-bind", "/", "/"]

    def can_overlay(self, place: Path) -> bool:
        """Needs bubblewrap 0.11."""
        return _starts(self.program, *_BASE, *_overlay(place), str(place))

    def _cache_overlays(self, root: Path) -> Iterator[Mount]:
        """Downloaded packages stay readable, and writes among them are thrown away."""
        for place in (Path.home().joinpath(name).resolve() for name in _HOME_CACHES):
            wanted = os.path.isdir(place) and not place.is_relative_to(root)  # noqa: PTH112
            if wanted and self.can_overlay(place):
                yield place, _overlay(place)


@functools.cache
def _starts(*arguments: str) -> bool:
    return system.succeeds([*arguments, "/bin/sh", "-c", ":"])


def _overlay(place: Path) -> tuple[str, ...]:
    return "--overlay-src", str(place), "--tmp-overlay"


def _sockets() -> set[Path]:
    """A socket on disk can be connected to even on a read-only file system."""
    table = os.fsdecode(read_bytes(Path("/proc/net/unix")))
    names = set(re.findall(r"^(?:\S+ +){7}(/.*)$", table, re.MULTILINE))
    return {Path(name).resolve() for name in names}


def _is_visible(path: Path, mounts: list[Mount]) -> bool:
    covering = [mount for mount in reversed(mounts) if path.is_relative_to(mount[0])]
    nearest = max(covering, key=lambda mount: len(mount[0].parts), default=None)
    return os.path.exists(path) and (nearest is None or nearest[1] != ("--tmpfs",))  # noqa: PTH110
