"""Which registries a command's installs may reach, and how the user is told."""

from collections.abc import Iterable

from ..core.hosts import Destination, HostRules, Pattern
from ..core.settings import Settings
from ..project.shell import sandbox_in_use
from ..project.shell.installs import Install, install_in
from ..project.workspace import Workspace


def install_of(workspace: Workspace, command: str) -> Install | None:
    """By the project's files as the run found them, so that the model cannot name a registry of its own."""
    if install_in(command, workspace.root, {}) is None:
        return None
    return install_in(command, workspace.root, workspace.as_found())


def network_use(settings: Settings, installs: Iterable[Install | None]) -> str:
    """A line for a question. Empty if nothing is installed."""
    rules = HostRules(denied=list(map(Pattern.parse, settings.deny_hosts)))
    patterns = [Pattern.parse(name) for install in filter(None, installs) for name in install.hosts]
    targets = [Destination(each.host, each.ports[-1]) for each in patterns]
    names = ", ".join(dict.fromkeys(str(each) for each in targets if not rules.denies(each)))
    if not (names and sandbox_in_use(settings)):
        return ""
    return f"Installing uses the network, and reaches only: {names}."
