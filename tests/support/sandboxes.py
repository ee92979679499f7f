"""Puts a test on a machine that has one kind of sandbox, or none."""

import sys

import pytest

from app.core.settings import Settings
from app.project.shell.sandbox import choice, sandbox_problem

LANDLOCKS = ["landlock", "landlock without namespaces", "landlock of Ubuntu 24.04"]
SANDBOXES = ["bubblewrap", *LANDLOCKS]


def use_sandbox(kind, monkeypatch):
    if kind == "none":
        monkeypatch.setattr(choice, "_candidates", lambda: ["none is installed"])
        return
    if sys.platform != "linux":
        pytest.skip("needs Linux")
    from app.project.shell.sandbox.landlock import Landlock

    bubblewrap, *landlocks = choice._candidates()
    if kind == "bubblewrap":
        chosen = bubblewrap
    elif isinstance(landlocks[0], str):
        chosen = landlocks[0]
    else:
        abi = min(landlocks[0].abi, 4) if "Ubuntu" in kind else landlocks[0].abi
        chosen = Landlock(abi, has_loopback=kind == "landlock")
    monkeypatch.setattr(choice, "_candidates", lambda: [chosen])
    if problem := sandbox_problem(Settings()):
        pytest.skip(problem)
