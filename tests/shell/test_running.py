import os
import subprocess
import sys
import threading
import time
import uuid
import venv

import psutil
import pytest

from app.core.errors import Cancelled, ToolError
from app.core.scope import Scope, entered
from app.project.shell import end_orphan, system
from tests.support.files import write
from tests.support.project import run_command

pytestmark = pytest.mark.skipif(system.WINDOWS, reason="the commands are written for a POSIX shell")
both_ways = pytest.mark.parametrize("sandbox", [True, False], ids=["sandbox", "bare"])
PYTHON = system.join([sys.executable])


@pytest.fixture
def nap():
    """A long sleep that can be told from every other process on the machine."""
    return f"sleep 40.{uuid.uuid4().int % 10**12}"


def sleepers(nap):
    return [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == nap.split()]


def eventually(condition):
    for _ in range(500):
        if condition():
            return True
        time.sleep(0.02)
    return False


@both_ways
def test_a_background_job_does_not_hold_the_command(workspace, nap, sandbox):
    result = run_command(f"{nap} & echo up", workspace, timeout=20, sandbox=sandbox)
    assert (result.output, result.exit_code, result.timed_out) == ("up\n", 0, False)
    assert eventually(lambda: not sleepers(nap))


@both_ways
def test_nothing_waits_for_input_an_editor_or_a_pager(workspace, sandbox, monkeypatch):
    monkeypatch.setenv("GIT_EDITOR", "sleep 40 #")
    monkeypatch.setenv("GIT_PAGER", "sleep 40")
    subprocess.run(["git", "init", "-q"], check=True)
    git = "git -c user.name=T -c user.email=t@example.com -c commit.gpgsign=false"

    def run(command):
        return run_command(command, workspace, timeout=20, sandbox=sandbox)

    assert "EOFError" in run(f"{PYTHON} -c 'input()'").output
    assert run(f"{git} commit --allow-empty").exit_code == 1
    assert "First" in run(f"{git} commit -q --allow-empty -m First && git log").output


@both_ways
@pytest.mark.slow
def test_a_timeout_ends_the_whole_group_and_keeps_the_output(workspace, nap, sandbox):
    write(workspace, {"s.sh": f"trap '' TERM\necho begun\n{nap} &\nset -m\n{nap} &\nwait\n"})
    result = run_command("bash s.sh", workspace, timeout=1, sandbox=sandbox)
    assert result.timed_out
    text = result.text_for_model(workspace)
    assert text.startswith("begun") and text.endswith("Stopped: timed out after 1 s.")
    assert eventually(lambda: not sleepers(nap))


def test_output_is_capped_and_keeps_its_head_tail_and_exit_code(workspace):
    many = run_command("seq 1 3000000; exit 3", workspace, timeout=60)
    assert many.output.startswith("1\n2\n") and many.text_for_model(workspace).endswith(
        "3000000\nExit code 3."
    )
    assert "bytes left out" in many.output
    one = run_command(
        "head -c 5000000 /dev/zero | tr '\\0' x; printf '\\377\\033[31mend'", workspace, timeout=60
    )
    assert one.output.endswith("x\ufffdend")
    assert max(len(many.output), len(one.output)) < 13_000


@both_ways
def test_the_projects_environment_is_used_and_ours_does_not_leak(workspace, monkeypatch, sandbox):
    ours = str(system.programs_folder(workspace.joinpath(sys.prefix)))
    monkeypatch.setenv("PATH", ours + os.pathsep + os.environ["PATH"])
    for name in ("OPENAI_API_KEY", "EXA_API_KEY", "GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "hush")
    monkeypatch.setenv("DATABASE_URL", "kept")
    venv.create(workspace / "any name", symlinks=True)
    output = run_command(
        "python -c 'import sys; print(sys.prefix)'; env", workspace, timeout=20, sandbox=sandbox
    ).output
    assert output.startswith(f"{workspace / 'any name'}\n")
    assert "hush" not in output and "DATABASE_URL=kept" in output
    assert sys.prefix == sys.base_prefix or ours not in output


def test_python_sees_an_edit_that_keeps_the_size_and_the_time(workspace):
    source = workspace / "area.py"
    outputs = []
    for operator in "+*+":
        source.write_text(f"print(3 {operator} 4)\n")
        os.utime(source, (1_700_000_000, 1_700_000_000))
        outputs.append(run_command(f"{PYTHON} -c 'import area'", workspace, timeout=20).output)
    assert outputs == ["7\n", "12\n", "7\n"]
    assert os.listdir(workspace) == ["area.py"]  # noqa: PTH208


@both_ways
def test_cancel_ends_the_process_group(workspace, nap, sandbox):
    scope = Scope(workspace)
    canceller = threading.Thread(target=lambda: (eventually(lambda: sleepers(nap)), scope.cancel.set()))
    canceller.start()
    with entered(scope), pytest.raises(Cancelled):
        run_command(f"{nap} & {nap}", workspace, timeout=30, sandbox=sandbox)
    canceller.join()
    assert eventually(lambda: not sleepers(nap))


def test_ctrl_c_ends_the_process_group(workspace, nap):
    def interrupt(pid):
        assert eventually(lambda: len(sleepers(nap)) == 2)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_command(f"{nap} & {nap}", workspace, timeout=30, sandbox=False, on_start=interrupt)
    assert eventually(lambda: not sleepers(nap))


@pytest.mark.parametrize("shell_exits", [False, True])
def test_what_a_killed_run_left_behind_is_ended(workspace, nap, shell_exits):
    line = f"{nap} & {nap} &" + ("" if shell_exits else " wait")
    shell = system.start(["sh", "-c", line], workspace, {**os.environ, system.MARKER: "1"})
    with shell:
        created = psutil.Process(shell.pid).create_time()
        assert eventually(lambda: len(sleepers(nap)) == 2)
        if shell_exits:
            shell.wait()
        else:
            end_orphan(shell.pid, created - 100)
            assert len(sleepers(nap)) == 2, "a process that only shares the id must be left alone"
        end_orphan(shell.pid, created)
        assert eventually(lambda: not sleepers(nap))


def test_a_command_that_falls_silent_can_be_stopped(workspace, nap):
    result = run_command(nap, workspace, timeout=30, max_silence=0.2)
    assert result.timed_out and "without output" in result.text_for_model(workspace)


def test_the_lack_of_a_sandbox_is_said_once(workspace, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_SANDBOX", "off")
    events = []
    with entered(Scope(workspace, emit=events.append)):
        results = [run_command("true", workspace, timeout=20) for _ in range(2)]
    assert [event.content for event in events] == [
        "Commands run without a sandbox: the sandbox setting is off."
    ]
    assert not any(result.sandboxed for result in results)


@pytest.mark.parametrize(
    "options", [{"timeout": 0}, {"timeout": float("nan")}, {"timeout": 5, "folder": ".."}]
)
def test_a_bad_timeout_or_folder_is_refused(workspace, options):
    with pytest.raises(ToolError):
        run_command("true", workspace, **options)
