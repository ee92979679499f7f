"""Commands that install packages, and the registries that they may reach."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Install:
    hosts: tuple[str, ...]
    """The registries, each as `host:port`."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """What the package manager needs beyond a command's usual environment, such as a registry's login."""


def install_in(command: str, root: Path, as_found: Mapping[str, bytes | None]) -> Install | None:
    return None


def proxy_settings(port: int) -> dict[str, str]:
    return {}
