"""Ends a command's processes so that none of them goes on to its next step."""

import os
import re
import signal
import sys
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from .system import MARKER, tree

GRACE_SECONDS = 0.5
"""Between asking programs to end and killing them: time to drop a lock, or print where they were."""
_MAX_ROUNDS = 20
# A shell would run its traps or its next command. Ending bubblewrap would kill all inside it at once.
_NEVER_WOKEN = re.compile(r"((r?ba|da|a|z|m?k|t?c|fi|pw)?sh|busybox|cmd|powershell|bwrap)([\d.-].*)?")

Family = dict[psutil.Process, list[psutil.Process]]
"""Each process with its ancestors among the others. Parents come first."""


def end_group(leader: int, members: Iterable[psutil.Process], *, is_traced: bool = False) -> None:
    """End a process group, and `members`, which may have left it.

    With `is_traced` the leader is a tracer. The others wait on it, so it runs until they have gone.
    """
    members = set(members)
    tracer = {each for each in members if is_traced and each.pid == leader}
    try:
        _signal_group(leader, "SIGSTOP")
        # A tracer that has yet to start the command stays frozen.
        traced = _family(tracer).keys() - tracer
        awake = tracer if traced else set()
        _send(psutil.Process.resume, awake)
        end_processes((members | traced) - tracer)
        _wait_for(awake, GRACE_SECONDS)
    finally:
        _signal_group(leader, "SIGKILL")


def end_processes(members: Iterable[psutil.Process]) -> None:
    """All are frozen first. Programs then wake to a SIGTERM, parents first, so none sees its child end."""
    family = _freeze(members)
    try:
        generations = _generations(family)
        for generation in generations:
            _send(psutil.Process.terminate, generation)
            _send(psutil.Process.resume, generation)
            _wait_for(generation, GRACE_SECONDS / len(generations))
            family = _freeze(family)
    finally:
        _send(psutil.Process.kill, reversed(family))


def end_orphan(pid: int, create_time: float) -> None:
    """End what a killed run left behind. A process that only reuses the id is left alone."""
    members = tree(pid)
    try:
        if members and abs(members[0].create_time() - create_time) > 1:
            return
    except psutil.Error:
        return
    if members:
        end_group(pid, members)
    elif create_time >= psutil.boot_time() and (left := _session(pid, create_time)):
        end_group(pid, left)


def _freeze(members: Iterable[psutil.Process]) -> Family:
    """Stops the processes and their descendants, and those that they start meanwhile."""
    family = _family(members)
    for _ in range(_MAX_ROUNDS):
        # A shell with job control would go on if it saw its child stop.
        _send(psutil.Process.suspend, family)
        frozen, family = family, _family(family)
        if family.keys() <= frozen.keys():
            break
    return family


def _family(members: Iterable[psutil.Process]) -> Family:
    found = set(filter(_is_running, members))
    if not found:
        return {}
    children: dict[int, list[psutil.Process]] = {}
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            children.setdefault(process.ppid(), []).append(process)
    ancestors: Family = {process: [] for process in found}
    waiting = list(found)
    while waiting:
        parent = waiting.pop()
        for child in children.get(parent.pid, ()):
            if child not in (parent, *ancestors[parent]):
                ancestors[child] = [*ancestors[parent], parent]
                waiting.append(child)
    return dict(sorted(ancestors.items(), key=lambda item: len(item[1])))


def _generations(family: Family) -> list[list[psutil.Process]]:
    """The programs that get time to end, grouped by how many such programs stand above them."""
    programs = set(filter(_may_wake, family))
    by_depth: dict[int, list[psutil.Process]] = {}
    for program in programs:
        by_depth.setdefault(len(programs.intersection(family[program])), []).append(program)
    return [by_depth[depth] for depth in sorted(by_depth)]


def _may_wake(process: psutil.Process) -> bool:
    """Judged by the executable, since a shell that runs a script takes the script's name."""
    try:
        return not _NEVER_WOKEN.fullmatch(Path(process.exe()).name.removesuffix(" (deleted)").lower())
    except psutil.Error:
        return False


def _send(action: Callable[[psutil.Process], None], processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            action(process)


def _signal_group(leader: int, name: str) -> None:
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.Signals[name])


def _wait_for(processes: Collection[psutil.Process], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while any(map(_is_running, processes)) and time.monotonic() < deadline:
        time.sleep(0.01)


def _session(leader: int, since: float) -> list[psutil.Process]:
    """Processes whose shell has exited. They still carry its id as that of their session."""
    found = []
    if sys.platform != "win32":
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if os.getsid(process.pid) == leader and process.create_time() >= since - 1:
                    found += [process] if process.environ().get(MARKER) else []
    return found


def _is_running(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
