"""bubblewrap: no network, and writes only in the workspace."""

import functools
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from ...core.paths import own_folders
from ...core.settings import Settings
from .environment import private_cache
from .toolchains import needed_paths

_BASE = (
    *("--unshare-net", "--unshare-pid", "--unshare-ipc", "--die-with-parent", "--new-session"),
    *("--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
)
_EMPTIED = ("/tmp", "/var/tmp", "/run")
_CREDENTIALS = (
    *(".ssh", ".aws", ".azure", ".gnupg", ".kube", ".docker", ".netrc", ".git-credentials", ".pypirc"),
    *(".config/gcloud", ".config/gh", ".cargo/credentials.toml", ".password-store"),
)
_HOME_CACHES = (".cache", ".m2", ".gradle", ".cargo", "go/pkg")
_CACHE_VARIABLES = ("GOCACHE", "npm_config_cache", "PIP_CACHE_DIR", "CCACHE_DIR")
_HOME_VARIABLES = {"XDG_CACHE_HOME": ".cache", "GRADLE_USER_HOME": ".gradle"}
_BLOCKED = re.compile(
    r"connection refused|network is unreachable|temporary failure in name resolution"
    r"|name or service not known|(could not|couldn't|unable to|failed to) (resolve host|connect)"
    r"|can't connect to|cannot connect to|read-only file system|\b(ECONNREFUSED|ENETUNREACH|EROFS)\b"
    r"|getaddrinfo (ENOTFOUND|EAI_AGAIN)|UnknownHostException|unknown host|dial (tcp|udp|unix)"
    r"|connection to server .* failed|ConnectionRefusedError"
    r"|offline mode|--offline was specified|could not write config file .*busy|^bwrap: ",
    re.IGNORECASE | re.MULTILINE,
)

Mount = tuple[Path, tuple[str, ...]]
"""A place in the sandbox, and the options that come before its path."""


def sandbox_problem(settings: Settings) -> str | None:
    """Why commands are not sandboxed, or None if they are."""
    if settings.sandbox == "off":
        return "the sandbox setting is off"
    if sys.platform != "linux":
        return "bubblewrap runs only on Linux"
    program = shutil.which("bwrap")
    if program is None:
        return "bubblewrap is not installed"
    failure = _refusal(program, *_BASE)
    return failure and f"bubblewrap does not work here ({failure})"


def blocked_by_sandbox(output: str) -> bool:
    """Whether this output reads like a need for the network, a service, or a write elsewhere."""
    return _BLOCKED.search(output) is not None


def sandbox_variables(root: Path) -> dict[str, str]:
    # These hold what the user downloaded, so they are replaced only where there is nothing to lose.
    absent = [
        name
        for name, usual in _HOME_VARIABLES.items()
        if not Path(os.environ.get(name) or Path.home() / usual).exists()
    ]
    caches = {name: str(private_cache(root) / name.lower()) for name in (*_CACHE_VARIABLES, *absent)}
    return caches | {"TMPDIR": "/tmp", "CARGO_NET_OFFLINE": "true", "npm_config_fetch_retries": "0"}


def sandbox_arguments(
    command: str, root: Path, folder: Path, variables: Mapping[str, str], overlay: bool = False
) -> list[str]:
    """What goes before a command's own arguments."""
    program = shutil.which("bwrap") or "bwrap"
    emptied = [Path(name).resolve() for name in _EMPTIED if Path(name).is_dir()]
    ours = _our_folders(root)
    mounts: list[Mount] = [(place, ("--tmpfs",)) for place in emptied]
    mounts += _cache_overlays(root)
    mounts += [
        (place, ("--ro-bind", str(place)))
        for place in needed_paths(command, root, variables, [*emptied, ours[-1]])
        if not any(place.is_relative_to(private) for private in (*ours[:-1], private_cache(root)))
    ]
    mounts += [(root, _overlay(root))] if overlay else [(root, ("--bind", str(root))), *_git_guards(root)]
    mounts.append((private_cache(root), ("--bind", str(private_cache(root)))))
    for secret in (*ours, *(Path.home().joinpath(name).resolve() for name in _CREDENTIALS), *_sockets()):
        if secret != root and _is_visible(secret, mounts):
            mounts.append((secret, ("--tmpfs",) if secret.is_dir() else ("--ro-bind", os.devnull)))
    mounts.sort(key=lambda mount: len(mount[0].parts))
    options = [word for place, before in mounts for word in (*before, str(place))]
    return [program, *_BASE, *options, "--chdir", str(folder), "--"]


@functools.cache
def _refusal(*arguments: str) -> str | None:
    try:
        trial = subprocess.run([*arguments, "/bin/sh", "-c", ":"], capture_output=True, timeout=20)
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    if trial.returncode == 0:
        return None
    return trial.stderr.decode(errors="replace").strip().partition("\n")[0] or f"exit code {trial.returncode}"


def _our_folders(root: Path) -> list[Path]:
    """Settings, state and, last, the cache."""
    folders = own_folders()
    for place in folders:
        # Inside the workspace, a command could otherwise create it and grant itself permissions.
        if place.is_relative_to(root):
            with suppress(OSError):
                place.mkdir(parents=True, exist_ok=True, mode=0o700)
    return folders


def can_overlay(place: Path) -> bool:
    """Whether the sandbox can throw away the writes to a folder. Needs bubblewrap 0.11."""
    return not _refusal(shutil.which("bwrap") or "bwrap", *_BASE, *_overlay(place), str(place))


def _overlay(place: Path) -> tuple[str, ...]:
    return "--overlay-src", str(place), "--tmp-overlay"


def _cache_overlays(root: Path) -> Iterator[Mount]:
    """Downloaded packages stay readable, and writes among them are thrown away."""
    for place in (Path.home().joinpath(name).resolve() for name in _HOME_CACHES):
        wanted = os.path.isdir(place) and not place.is_relative_to(root)  # noqa: PTH112
        if wanted and can_overlay(place):
            yield place, _overlay(place)


def _git_guards(root: Path) -> Iterator[Mount]:
    """Git runs what these files name, later and outside the sandbox."""
    git = (root / ".git").resolve()
    if git.is_file():
        yield git, ("--ro-bind", str(git))
    if not (git.is_dir() and git.is_relative_to(root)):
        return
    # A mount point cannot be renamed, so the folder cannot be swapped for a copy.
    yield git, ("--bind", str(git))
    with suppress(OSError):
        (git / "hooks").mkdir(exist_ok=True)
    for repository in (git, *git.glob("modules/*")):
        for name in ("hooks", "config", "config.worktree"):
            if (place := (repository / name).resolve()).exists():
                yield place, ("--ro-bind", str(place))


def _sockets() -> set[Path]:
    """A socket on disk can be connected to even on a read-only file system."""
    try:
        table = os.fsdecode(Path("/proc/net/unix").read_bytes())
    except OSError:
        return set()
    names = set(re.findall(r"^(?:\S+ +){7}(/.*)$", table, re.MULTILINE))
    return {Path(name).resolve() for name in names}


def _is_visible(path: Path, mounts: list[Mount]) -> bool:
    covering = [mount for mount in reversed(mounts) if path.is_relative_to(mount[0])]
    nearest = max(covering, key=lambda mount: len(mount[0].parts), default=None)
    return os.path.exists(path) and (nearest is None or nearest[1] != ("--tmpfs",))  # noqa: PTH110
