"""A private loopback that several sandboxes share, so that one command can call the server of another."""

import os
import shutil
import subprocess

_SECONDS = 20


class SharedNetwork:
    """An idle process holds the namespace. It ends when its input closes, and so with us."""

    def __init__(self) -> None:
        self._holder: subprocess.Popen[bytes] | None = None
        self.entrance: list[str] = []
        """What goes before the sandbox's arguments. Empty where the namespace cannot be entered."""

    def open(self, holding: list[str]) -> None:
        """`holding` are the arguments that start a program in a new network."""
        nsenter = shutil.which("nsenter")
        if self._holder or not (holding and nsenter):
            return
        self._holder = subprocess.Popen(
            [*holding, "/bin/sh", "-c", "echo $$; read _"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        assert self._holder.stdout is not None
        try:
            pid = int(self._holder.stdout.readline())
            user = ["--user", "--preserve-credentials"] if os.geteuid() else []
            entrance = [nsenter, f"--target={pid}", "--net", *user]
            trial = [*entrance, *holding, "/bin/sh", "-c", ":"]
            subprocess.run(trial, capture_output=True, timeout=_SECONDS, check=True)
        except (ValueError, subprocess.SubprocessError):
            return
        self.entrance = entrance

    def close(self) -> None:
        holder, self._holder, self.entrance = self._holder, None, []
        if holder:
            holder.communicate()
