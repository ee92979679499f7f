import os
import shutil
import socket
import subprocess
import sys

import pytest

from app.core.paths import config_file, state_dir
from app.project.shell import blocked_by_sandbox, system
from app.project.shell.environment import private_cache
from tests.support.files import write
from tests.support.project import run_command
from tests.support.sandboxes import LANDLOCKS, SANDBOXES, use_sandbox


def only_in(*kinds):
    return pytest.mark.parametrize("run", kinds, indirect=True)


def python(code):
    return system.join([sys.executable, "-c", code])


@pytest.fixture(params=SANDBOXES)
def run(request, workspace, monkeypatch):
    use_sandbox(request.param, monkeypatch)
    return lambda command, **options: run_command(command, workspace, timeout=30, **options)


def connect(family, address):
    return python(f"import socket as s; s.socket(s.{family}).connect({address!r})")


def test_only_the_workspace_can_be_written(run, workspace):
    result = run('echo in > in; echo out > ../out; echo scratch > "$TMPDIR/a" && cat "$TMPDIR/a"')
    assert result.sandboxed and result.output.endswith("scratch\n")
    assert (workspace / "in").read_text() == "in\n"
    assert not (workspace.parent / "out").exists()


def test_a_readable_file_outside_cannot_be_changed(run, workspace):
    outside = workspace.parent / "outside"
    outside.write_text("kept")
    truncate = python(f"import os; os.truncate({str(outside)!r}, 0)")
    for attempt in (f"echo x >> {outside}", f"ln {outside} a && echo x > a", f"rm {outside}", truncate):
        assert run(attempt).exit_code != 0, attempt
    assert blocked_by_sandbox(run(f"echo x > {outside}").output)
    assert run(f"cat {outside}").output == "kept"


def test_a_missing_execute_bit_is_not_blamed_on_the_sandbox(run, workspace):
    write(workspace, {"script": "true\n"})
    output = run("./script").output
    assert "Permission denied" in output and not blocked_by_sandbox(output)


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


@only_in("bubblewrap")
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


def test_keys_stay_hidden_behind_links_while_the_rest_of_home_is_readable(run, tmp_path, monkeypatch):
    home = tmp_path / "home"
    write(home, {".ssh/id": "private", ".config/gh/hosts": "private", ".config/other": "open"})
    (home / "keys").symlink_to(home / ".ssh")
    monkeypatch.setenv("HOME", str(home))
    output = run(f"cat ~/.ssh/id ~/keys/id {home}/.ssh/id ~/.config/gh/hosts ~/.config/other").output
    assert "private" not in output and output.endswith("open")


@only_in(*LANDLOCKS)
def test_a_link_that_a_command_leaves_in_its_temp_folder_reveals_nothing(run):
    write(state_dir(), {"token": "private"})
    link = run(f'ln -s {state_dir()} "$TMPDIR/link"; printf %s "$TMPDIR/link"').output
    assert "private" not in run(f"cat {link}/token; ls {link}").output


def test_no_datagram_leaves(run, workspace):
    with (
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as local,
    ):
        udp.bind(("127.0.0.1", 0))
        local.bind(str(workspace / "s"))
        run(python(f"from socket import *; socket(type=SOCK_DGRAM).sendto(b'x', {udp.getsockname()})"))
        run(python("from socket import *; socketpair(type=SOCK_DGRAM)[0].sendto(b'x', 's')"))
        for listener in (udp, local):
            with pytest.raises(BlockingIOError):
                listener.recv(1, socket.MSG_DONTWAIT)


def test_an_abstract_socket_is_out_of_reach(run):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("")
        server.listen()
        command = connect("AF_UNIX", server.getsockname())
        assert (run(command).exit_code, run(command, sandbox=False).exit_code) == (1, 0)


def test_a_command_has_no_privileges_and_cannot_read_our_environment(run):
    assert "CapEff:\t0000000000000000" in run("cat /proc/self/status").output
    assert run(f"cat /proc/{os.getpid()}/environ").exit_code == 1


def test_a_command_reaches_its_own_server_or_is_seen_to_be_blocked(run, request):
    ran = run(
        python(
            "from socket import *; s = create_server(('127.0.0.1', 0)); create_connection(s.getsockname())"
        )
    )
    has_loopback = request.node.callspec.params["run"] in ("bubblewrap", "landlock")
    assert (ran.exit_code == 0, blocked_by_sandbox(ran.output)) == (has_loopback, not has_loopback)


@pytest.mark.slow
def test_ordinary_work_succeeds(run, workspace):
    test = (
        "import asyncio, multiprocessing, os\n"
        "def test_it(tmp_path):\n"
        "    (tmp_path / 'a/b').mkdir(parents=True)\n"
        "    os.rename(tmp_path / 'a/b', tmp_path / 'b')\n"
        "    os.rename('src/old', 'new')\n"
        "    asyncio.run(asyncio.sleep(0))\n"
        "    with multiprocessing.get_context('spawn').Pool(1) as pool:\n"
        "        assert pool.map(abs, [-1]) == [1]\n"
    )
    write(workspace, {"test_it.py": test, "src/old/a": ""})
    commands = [
        system.join([sys.executable, "-m", "pytest", "-q"]),
        "git init -q && git add . && git -c user.name=t -c user.email=t@example.invalid commit -qm first",
        'echo a > /dev/stderr; cat <(echo b) <<< c; test -z "$( (yes | head -1 > /dev/null) 2>&1)"',
    ]
    if shutil.which("node"):
        commands.append("""node -e 'require("child_process").execSync("ls"); require("os").cpus()'""")
    for command in commands:
        ran = run(command)
        assert ran.exit_code == 0, ran.output


def test_caches_are_private_writable_and_kept(run, workspace):
    run('mkdir "$GOCACHE" && echo one > "$GOCACHE/entry"')
    entry = system.join([str(private_cache(workspace) / "gocache/entry")])
    assert run(f"echo two >> {entry} && cat {entry}").output == "one\ntwo\n"
