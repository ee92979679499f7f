"""What every sandbox is told about a command, and what it answers."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol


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
    shares_network: bool = False
    """The command starts in a private network that it shares with background processes."""


class Wrapper(NamedTuple):
    arguments: Sequence[str]
    """What goes before the command's own arguments."""
    variables: Mapping[str, str]


class Sandbox(Hashable, Protocol):
    @property
    def name(self) -> str: ...

    def wrap(self, layout: Layout) -> Wrapper: ...

    def network_holder(self) -> list[str]:
        """Arguments that start a program in a new private network. Empty if the sandbox has none."""
