"""Finds a command's processes by a mark in their environment, which even a daemon keeps.

Run as a program, it waits for its input to close. That happens when Mini Cursor ends, even by `kill -9`.
It must import nothing of ours.
"""

import sys
from contextlib import suppress

import psutil

VARIABLE = "IN_MINI_CURSOR_BACKGROUND"


def marked(prefix: str) -> set[psutil.Process]:
    found: set[psutil.Process] = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.environ().get(VARIABLE, "").startswith(prefix):
                found |= {process, *process.children(recursive=True)}
    return found


def main(prefix: str) -> None:
    sys.stdin.buffer.read()
    # A watcher may start a child while we look.
    for _ in range(3):
        processes = marked(prefix)
        # All are frozen first, or a shell would go on to its next command when its child is killed.
        for action in (psutil.Process.suspend, psutil.Process.kill):
            for process in processes:
                with suppress(psutil.Error):
                    action(process)


if __name__ == "__main__":
    main(sys.argv[1])
