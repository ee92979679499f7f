"""Starting one command: its environment, its sandbox and its place in the sandbox's network."""

import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from ...core.errors import ToolError
from ...core.settings import Settings
from . import guard, system
from .environment import command_environment, prepare_cache
from .installs import Install, proxy_settings, store_variables
from .network import Access, Guest, joined
from .sandbox import Link, Sandbox, cache_variables, layout_for


@dataclass
class Launch:
    command: str
    root: Path
    settings: Settings
    sandbox: Sandbox | None
    mark: str
    """Finds the processes that have left both the command's group and their parents."""
    tracer: Sequence[str] = ()
    """Goes before all other arguments. It forks the rest, ignores SIGTERM, and exits as its child does."""
    pid: int = 0

    def members(self) -> set[psutil.Process]:
        return {*(system.tree(self.pid) if self.pid else ()), *guard.marked(self.mark)}

    @contextmanager
    def connected(
        self, access: Access | None, install: Install | None, *, is_server: bool = False
    ) -> Iterator[Guest | None]:
        if access is None:
            yield None
            return
        rules = replace(access.rules(self.root, self.settings), proxies=install.proxies if install else {})
        joining = joined(
            self.sandbox, access.owner, rules, self.members, is_server=is_server, wants_proxy=bool(install)
        )
        with ExitStack() as stack:
            with _starting():
                guest = stack.enter_context(joining)
            yield guest

    def start(
        self,
        guest: Guest | None,
        extra: Mapping[str, str],
        folder: str = ".",
        environment: str | None = None,
        *,
        overlay: bool = False,
        install: Install | None = None,
        is_peer: bool = False,
    ) -> subprocess.Popen[bytes]:
        """With `overlay`, the sandbox throws away what the command writes in the workspace.

        A peer, such as a language server, has a pipe for each of its streams and only reads the workspace.
        """
        root, place = self.root, (self.root / folder).resolve()
        if not (place.is_relative_to(root) and place.is_dir()):
            raise ToolError(f"{folder} is not a folder in the workspace.")
        prepare_cache(root)
        variables = command_environment(root, place, environment)
        if self.sandbox:
            variables |= cache_variables(root) | store_variables(root, install.managers if install else ())
        variables |= {"PWD": str(place), **(install.variables if install else {}), **extra}
        variables[guard.VARIABLE] = self.mark
        if guest and guest.proxy_port:
            variables |= guest.variables | proxy_settings(guest.proxy_port, variables)
        arguments = system.shell_arguments(self.command)
        with _starting():
            if self.sandbox:
                link, entrance = (guest.link, guest.entrance) if guest else (Link(), [])
                layout = layout_for(
                    self.command, root, variables, overlay=overlay, link=link, is_install=bool(install)
                )
                wrapper = self.sandbox.wrap(layout.read_only() if is_peer else layout)
                launcher = install.launcher if install else ()
                arguments = [*entrance, *wrapper.arguments, *launcher, *arguments]
                variables |= wrapper.variables
            process = system.start([*self.tracer, *arguments], place, variables, is_peer=is_peer)
        self.pid = process.pid
        return process


@contextmanager
def _starting() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ToolError(f"Cannot start the command: {error.strerror or error}.") from error
