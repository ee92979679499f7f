"""How shells, process trees and virtual environments differ on Linux, macOS and Windows."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

WINDOWS = sys.platform == "win32"
MARKER = "IN_MINI_CURSOR"
"""Set in the environment of every command."""
_ENDS_IN_TAIL = re.compile(r"\|\s*(tail|tee)( [-+\w ./]*)?\s*\Z")


def shell_arguments(command: str) -> list[str]:
    if WINDOWS:
        return [os.environ.get("COMSPEC", "cmd.exe"), "/d", "/s", "/c", command]
    bash = shutil.which("bash", path=f"{os.defpath}:/run/current-system/sw/bin")
    if bash and _ENDS_IN_TAIL.search(command) and not re.search(r"\|\s*head\b", command):
        # `tail` would hide the failure of what feeds it. Under `head`, that fails by a broken pipe alone.
        command += "\nexit $((PIPESTATUS[0] ? PIPESTATUS[0] : $?))"
    return [bash or "/bin/sh", "-c", command]


def reads_like_bash(command: str) -> bool:
    """Whether this platform's shell splits the command as the bash grammar does."""
    return not WINDOWS or not re.search(r"[%^!'\\;#`$()\n]", command)


def split(command: str) -> list[str]:
    return shlex.split(command.replace("\\", "\\\\") if WINDOWS else command)


def join(arguments: Sequence[str]) -> str:
    if not WINDOWS:
        return shlex.join(arguments)
    # Between double quotes, cmd.exe leaves its operators alone.
    return " ".join(
        word if re.fullmatch(r"[\w./\\:-]+", word) else '"' + word.replace('"', '""') + '"'
        for word in arguments
    )


def program_name(word: str) -> str:
    return re.sub(r"\.(exe|cmd|bat)$", "", re.split(r"[/\\]", word)[-1].lower())


def project_script(name: str) -> str:
    """How a project's own launcher, such as `gradlew`, is called. No shell of ours looks in the folder."""
    return f".\\{name}" if WINDOWS else f"./{name}"


def programs_folder(environment: Path) -> Path:
    return environment / ("Scripts" if WINDOWS else "bin")


def interpreter(environment: Path) -> Path:
    return programs_folder(environment) / ("python.exe" if WINDOWS else "python")


def start(
    arguments: list[str], folder: Path, variables: Mapping[str, str], *, is_peer: bool = False
) -> subprocess.Popen[bytes]:
    """Start a process in a group of its own, with no terminal. Only a peer, which we talk to, has input."""
    line: list[str] | str = arguments
    flags = 0
    if sys.platform == "win32":
        line = f'{subprocess.list2cmdline(arguments[:-1])} "{arguments[-1]}"'
        flags = subprocess.CREATE_NEW_PROCESS_GROUP
    return subprocess.Popen(
        line,
        cwd=folder,
        env=variables,
        bufsize=0,
        stdin=subprocess.PIPE if is_peer else subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE if is_peer else subprocess.STDOUT,
        start_new_session=not WINDOWS,
        creationflags=flags,
    )


def succeeds(arguments: Sequence[str], folder: Path | None = None) -> bool:
    """Runs a short trial, such as one of a sandbox."""
    try:
        return subprocess.run(arguments, cwd=folder, capture_output=True, timeout=20).returncode == 0
    except (OSError, subprocess.SubprocessError):
        return False


def tree(pid: int) -> list[psutil.Process]:
    try:
        leader = psutil.Process(pid)
        return [leader, *leader.children(recursive=True)]
    except psutil.Error:
        return []


def memory_of(processes: Iterable[psutil.Process]) -> int:
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total
