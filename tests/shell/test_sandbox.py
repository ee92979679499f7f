import os
import socket
import subprocess
import sys

import pytest

from app.core.paths import config_file, state_dir
from app.project.shell import blocked_by_sandbox, system
from app.project.shell.environment import private_cache
from tests.support.files import write
from tests.support.project import run_command, sandbox_problem


@pytest.fixture
def run(workspace):
    if problem := sandbox_problem():
        pytest.skip(problem)
    return lambda command, **options: run_command(command, workspace, timeout=30, **options)


def connect(family, address):
    return system.join(
        [sys.executable, "-c", f"import socket as s; s.socket(s.{family}).connect({address!r})"]
    )


def test_only_the_workspace_can_be_written(run, workspace):
    result = run("echo in > in; echo out > ../out; echo scratch > /tmp/scratch && cat /tmp/scratch")
    assert result.sandboxed and result.output.endswith("scratch\n")
    assert (workspace / "in").read_text() == "in\n"
    assert not (workspace.parent / "out").exists()
    assert run(system.join(["test", "-w", os.__file__])).exit_code == 1


def test_a_service_on_this_machine_is_out_of_reach_until_the_sandbox_is_lifted(run):
    with socket.create_server(("127.0.0.1", 0)) as server:
        command = connect("AF_INET", server.getsockname())
        assert blocked_by_sandbox(run(command).output)
        assert run(command, sandbox=False).exit_code == 0


def test_sockets_on_disk_are_hidden_even_in_the_workspace(run, workspace):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(workspace / "s"))
        server.listen()
        command = connect("AF_UNIX", str(workspace / "s"))
        assert run(command).exit_code == 1
        assert run(command, sandbox=False).exit_code == 0


def test_git_works_but_its_hooks_and_config_cannot_change(run, workspace):
    subprocess.run(["git", "init", "-q"], check=True)
    config = (workspace / ".git/config").read_text()
    for command in (
        "touch .git/hooks/pre-commit",
        "echo x >> .git/config",
        "git config a.b c",
        "mv .git old",
    ):
        assert run(command).exit_code != 0, command
    assert (workspace / ".git/config").read_text() == config
    assert run("touch a && git add a && git status -s").output == "A  a\n"


@pytest.mark.parametrize("inside", [False, True])
def test_our_state_and_settings_and_the_users_keys_are_hidden(run, workspace, monkeypatch, inside):
    if inside:
        monkeypatch.setenv("MINI_CURSOR_HOME", str(workspace / "ours"))
    monkeypatch.setenv("HOME", str(workspace))
    secrets = [state_dir() / "journal", config_file().with_name("more"), workspace / ".ssh/id"]
    write(workspace, dict.fromkeys(secrets, "private"))
    names = system.join([str(path) for path in secrets])
    assert "private" not in run(f"cat {names}; echo forged | tee {names}").output.replace(names, "").split()
    assert [path.read_text() for path in secrets] == ["private"] * 3


def test_a_toolchain_in_a_temporary_folder_stays_readable(run, tmp_path, monkeypatch):
    script = '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../lib/data"\n'
    write(tmp_path, {"real/bin/tool": script, "real/lib/data": "works", "links/bin/other": ""})
    (tmp_path / "real/bin/tool").chmod(0o755)
    (tmp_path / "links/bin/tool").symlink_to(tmp_path / "real/bin/tool")
    monkeypatch.setenv("PATH", f"{tmp_path / 'links/bin'}{os.pathsep}{os.environ['PATH']}")
    assert run("sh -c 'exec to''ol'").output == "works"


def test_caches_are_private_writable_and_kept(run, workspace):
    run('mkdir "$GOCACHE" && echo one > "$GOCACHE/entry"')
    entry = system.join([str(private_cache(workspace) / "gocache/entry")])
    assert run(f"echo two >> {entry} && cat {entry}").output == "one\ntwo\n"
