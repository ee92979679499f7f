"""What a command line that downloads packages is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from .commands import downloads_in
from .configs import Files
from .logins import logins_for
from .pnpm import pnpm_launcher
from .proxy import configured_proxies
from .registries import configured_for

# By itself npm waits 70 s between its tries, also for a host that the sandbox has blocked.
_RETRIES = {"fetch_retries": "2", "fetch_retry_mintimeout": "300", "fetch_retry_maxtimeout": "1500"}
_ONLINE = {
    "CARGO_NET_OFFLINE": "false",
    **{f"{tool}_config_{name}": value for tool in ("npm", "pnpm") for name, value in _RETRIES.items()},
}


@dataclass(frozen=True)
class Install:
    hosts: tuple[str, ...]
    """The registries, each as `host:port`."""
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    """What the package manager needs beyond a command's usual environment, such as a registry's login."""
    managers: frozenset[str] = frozenset()
    launcher: tuple[str, ...] = ()
    """What goes before the shell's arguments in the sandbox."""
    proxies: Mapping[str, str] = field(default_factory=dict, repr=False)
    """From the user's own config for the manager. A project's proxy would see the user's logins."""


def install_in(command: str, root: Path, as_found: Mapping[str, bytes | None]) -> Install | None:
    """None if the line downloads no packages.

    `as_found` holds the files that this run has changed, as it found them. Only those texts grant a host.
    """
    downloads, only_installs = downloads_in(command, root)
    if not downloads:
        return None
    configs = [each for download in downloads for each in configured_for(download, Files(root, as_found))]
    hosts = {host for config in configs for host in config.hosts}
    logins = {}
    if only_installs:
        edited = [each for download in downloads for each in configured_for(download, Files(root, {}))]
        logins = logins_for([*configs, *edited])
    managers = frozenset(download.manager for download in downloads)
    launcher = pnpm_launcher(downloads, configs, root)
    proxies = configured_proxies([setting for config in configs for setting in config.user])
    return Install(tuple(sorted(hosts)), _ONLINE | logins, managers, launcher, proxies)
