"""Which sandbox commands run in: the first of this platform's that passes the probe."""

import platform
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from ....core.settings import Settings
from .bubblewrap import Bubblewrap
from .interface import Sandbox
from .probe import fault_of
from .seatbelt import Seatbelt

_BLOCKED = re.compile(
    r"connection refused|network is unreachable|temporary failure in name resolution"
    r"|name or service not known|(could not|couldn't|unable to|failed to) (resolve host|connect)"
    r"|can't connect to|cannot connect to|read-only file system|\b(ECONNREFUSED|ENETUNREACH|EROFS)\b"
    r"|getaddrinfo (ENOTFOUND|EAI_AGAIN)|UnknownHostException|unknown host|dial (tcp|udp|unix)"
    r"|connection to server .* failed|ConnectionRefusedError|nodename nor servname"
    r"|offline mode|--offline was specified|could not write config file .*busy|^(bwrap|landlock): ",
    re.IGNORECASE | re.MULTILINE,
)
# `./script: Permission denied` is a missing execute bit.
_DENIED = re.compile(
    r"^(?!.* \./\S+: permission denied).*(permission denied|operation not permitted|\b(EACCES|EPERM)\b)",
    re.IGNORECASE | re.MULTILINE,
)


def sandbox_in_use(settings: Settings) -> Sandbox | None:
    return None if settings.sandbox == "off" else _first_working()


def sandbox_problem(settings: Settings) -> str | None:
    """Why commands are not sandboxed, or None if they are."""
    if settings.sandbox == "off":
        return "the sandbox setting is off"
    if _first_working():
        return None
    # Of the two forms of Landlock, the last needs less, so its fault is the one to tell.
    faults = {each if isinstance(each, str) else each.name: _fault(each) for each in _candidates()}
    return ", and ".join(faults.values())


def lacks_sandbox(settings: Settings) -> bool:
    """Whether commands would run unconfined although the user has not chosen that."""
    return settings.sandbox != "off" and _first_working() is None


def confinement(settings: Settings) -> str:
    """Where commands run, for a question."""
    sandbox = sandbox_in_use(settings)
    return f"in a sandbox ({sandbox.name})" if sandbox else f"with no sandbox ({sandbox_problem(settings)})"


def can_overlay(place: Path, settings: Settings) -> bool:
    """Whether the sandbox can throw away the writes to a folder."""
    sandbox = sandbox_in_use(settings)
    return isinstance(sandbox, Bubblewrap) and sandbox.can_overlay(place)


def blocked_by_sandbox(output: str) -> bool:
    """Whether this output reads like a need for the network, a service, or a write elsewhere."""
    if _BLOCKED.search(output):
        return True
    # Landlock and Seatbelt refuse with the errors of ordinary file permissions.
    return bool(_DENIED.search(output)) and not isinstance(_first_working(), Bubblewrap | None)


def _first_working() -> Sandbox | None:
    return next((each for each in _candidates() if not isinstance(each, str) and not fault_of(each)), None)


def _fault(candidate: Sandbox | str) -> str:
    if isinstance(candidate, str):
        return candidate
    return f"{candidate.name} does not work here ({fault_of(candidate)})"


def _candidates() -> Iterator[Sandbox | str]:
    """The best comes first. A text says why one is missing."""
    if sys.platform == "darwin":
        yield Seatbelt()
    elif sys.platform == "linux":
        program = shutil.which("bwrap")
        yield Bubblewrap(program) if program else "bubblewrap is not installed"
        yield from _landlocks()
    else:
        yield "this system has no sandbox that we can use"


def _landlocks() -> Iterator[Sandbox | str]:
    from .landlock import OLDEST_ABI, Landlock
    from .landlock_exec import MACHINES, kernel_abi

    if (abi := kernel_abi()) < OLDEST_ABI:
        yield "Landlock is off or older than Linux 6.2"
    elif platform.machine() not in MACHINES:
        yield f"we cannot use Landlock on {platform.machine()}"
    else:
        yield Landlock(abi, has_loopback=True)
        yield Landlock(abi, has_loopback=False)
