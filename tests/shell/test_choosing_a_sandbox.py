"""A sandbox is used only after a probe has shown that it confines."""

import os
import sys
from dataclasses import dataclass

import pytest

from app.core.settings import Settings
from app.project.shell import sandbox_in_use
from app.project.shell.sandbox import Link, layout_for
from app.project.shell.sandbox.bubblewrap import Bubblewrap
from app.project.shell.sandbox.probe import fault_of
from app.project.shell.sandbox.seatbelt import Seatbelt
from tests.support.files import write
from tests.support.sandboxes import use_sandbox

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
ONLY_RUNS = 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"'


def program(folder, script):
    write(folder, {"bwrap": f"#!/bin/sh\n{script}\n"})
    (folder / "bwrap").chmod(0o755)
    return str(folder / "bwrap")


@pytest.mark.parametrize("kind", [Bubblewrap, Seatbelt])
@pytest.mark.parametrize(
    ("script", "fault"),
    [
        (ONLY_RUNS, "it let a write outside the project through"),
        ("exit 0", "a write in the project was lost"),
        ("echo 'no permission' >&2; exit 1", "no permission"),
    ],
)
def test_a_program_that_does_not_confine_fails_the_probe(tmp_path, kind, script, fault):
    assert fault_of(kind(program(tmp_path, script))) == fault


def test_a_sandbox_that_leaves_the_network_open_fails_the_probe(monkeypatch):
    use_sandbox("bubblewrap", monkeypatch)

    @dataclass(frozen=True)
    class Online(Bubblewrap):
        def wrap(self, layout):
            wrapper = super().wrap(layout)
            return wrapper._replace(arguments=[word for word in wrapper.arguments if word != "--unshare-net"])

    assert fault_of(Online(sandbox_in_use(Settings()).program)) == "it let a connection through"


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_a_bwrap_that_only_runs_its_command_is_tried_once_and_passed_over(tmp_path, monkeypatch):
    program(tmp_path, f'case "$*" in *_socket*) echo >> {tmp_path}/tries;; esac; {ONLY_RUNS}')
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert not any(isinstance(sandbox_in_use(Settings()), Bubblewrap) for _ in range(3))
    assert (tmp_path / "tries").read_text() == "\n"


def test_seatbelt_gets_paths_as_parameters_and_the_deepest_rule_comes_last(tmp_path, monkeypatch):
    root = tmp_path.resolve() / 'a")) (allow default) ;{0}'
    write(root, {".git/config": ""})
    monkeypatch.setenv("MINI_CURSOR_HOME", str(root / "ours"))
    layout = layout_for("true", root, {"PATH": os.defpath}, overlay=False, link=Link())
    _, _, profile, *parameters, _ = Seatbelt().wrap(layout).arguments
    assert "allow default" not in profile and profile.count("(") == profile.count(")")
    names = {path: name for name, _, path in (each.removeprefix("-D").partition("=") for each in parameters)}

    def rule(path):
        [found] = [line for line in profile.splitlines() if f'"{names[str(path)]}"' in line]
        return found

    ordered = [rule(root), rule(root / "ours/cache"), rule(layout.cache)]
    assert [line.split()[0] for line in ordered] == ["(allow", "(deny", "(allow"]
    assert sorted(ordered, key=profile.index) == ordered
    assert rule(root / ".git/hooks").startswith("(deny file-write*")
