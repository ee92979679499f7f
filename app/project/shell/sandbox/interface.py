"""What every sandbox is told about a command, and what it answers."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Protocol


@dataclass(frozen=True)
class GitPlaces:
    folders: Sequence[Path] = ()
    """Writable, but they cannot be renamed, and so not swapped for a copy."""
    controls: Sequence[Path] = ()
    """Read-only. They name programs, which git runs later and outside the sandbox."""


@dataclass(frozen=True)
class Link:
    """How a command is connected."""

    is_prepared: bool = False
    """The command starts in a private network that was made for it."""
    ports: Sequence[int] = ()
    """The loopback ports that it may connect to, in a sandbox that has no private network."""
    may_listen: bool = False


@dataclass(frozen=True)
class Layout:
    """What a command may touch. Whatever is not named here is read-only."""

    root: Path
    """Writable, like `cache`."""
    cache: Path
    hidden: Sequence[Path]
    """Credentials, and our own folders."""
    readable: Sequence[Path]
    """Toolchains that lie in a hidden or a temporary folder."""
    overlay: bool = False
    """Writes in `root` are thrown away. Only for a folder that `can_overlay` accepts."""
    link: Link = Link()
    git: GitPlaces = GitPlaces()

    def read_only(self) -> "Layout":
        """The same, with only the cache writable."""
        return replace(self, root=self.cache, readable=[*self.readable, self.root], git=GitPlaces())


class Wrapper(NamedTuple):
    arguments: Sequence[str]
    """What goes before the command's own arguments."""
    variables: Mapping[str, str]


class Sandbox(Hashable, Protocol):
    @property
    def name(self) -> str: ...

    @property
    def filters_ports(self) -> bool:
        """Whether commands share our loopback, where they reach only the ports of `Link`."""

    def wrap(self, layout: Layout) -> Wrapper: ...

    def network_holder(self) -> list[str]:
        """Arguments that start a program in a new private network. Empty if the sandbox has none."""
