"""Once a command is stopped, no further part of it runs."""

import os
import sys
import threading
import time

import pytest

from app.core.errors import Cancelled
from app.core.scope import Scope, entered
from app.core.settings import Settings
from app.project.shell import system
from app.project.shell.background import Background
from tests.shell.test_running import eventually, sleepers
from tests.support.files import write
from tests.support.project import run_command
from tests.support.sandboxes import use_sandbox

pytestmark = pytest.mark.skipif(system.WINDOWS, reason="the commands are written for a POSIX shell")
PYTHON = system.join([sys.executable])
NAP = f"sleep 60.{os.getpid()}"
LINES = {
    "list": f"{NAP}; rm c.py",
    "or": f"{NAP} || rm c.py",
    "ignored signal": f"trap '' TERM; env --default-signal {NAP}; rm c.py",
    "trap": f"trap 'rm c.py' TERM EXIT HUP; {NAP} & wait",
    "subshell": f"( ({NAP}; rm c.py); rm c.py ); rm c.py",
    "pipeline": f"{NAP} | (cat; rm c.py)",
    "reader": f"(echo c.py; {NAP}) | xargs rm",
    "job control": f"set -m; {NAP}; rm c.py",
    "left its parent": f"set -m; ( ({NAP}; rm c.py) & ); sleep 60",
    "script": "./script",
    "program": f"{PYTHON} program.py; rm c.py",
}
FILES = {
    "c.py": "",
    "script": f"#!/bin/sh\ntrap 'rm c.py' TERM\n{NAP} & wait\nrm c.py\n",
    "program.py": "import os, signal, subprocess\nsignal.signal(signal.SIGTERM, lambda *_: None)\n"
    f"subprocess.run({NAP.split()})\nos.remove('c.py')\n",
}
TRACER = (
    "import signal, subprocess, sys\nsignal.signal(signal.SIGTERM, lambda *_: None)\n"
    "subprocess.run(sys.argv[1:])\nopen('traced', 'w').close()\n"
)


@pytest.fixture(params=["bubblewrap", "landlock of Ubuntu 24.04", "none"])
def project(request, workspace, monkeypatch):
    use_sandbox(request.param, monkeypatch)
    write(workspace, FILES)
    (workspace / "script").chmod(0o755)
    return workspace


def stop_during(command, root, **options):
    scope = Scope(root)
    stopper = threading.Thread(target=lambda: (eventually(lambda: sleepers(NAP)), scope.cancel.set()))
    stopper.start()
    with entered(scope), pytest.raises(Cancelled):
        run_command(command, root, timeout=30, **options)
    stopper.join()


def is_untouched(root):
    assert eventually(lambda: not sleepers(NAP))
    time.sleep(0.05)
    return (root / "c.py").exists()


def test_stop_during_a_sleep_keeps_the_rest_of_the_line_from_running(project):
    stop_during(LINES["list"], project)
    assert is_untouched(project)


@pytest.mark.slow
@pytest.mark.parametrize("form", LINES)
def test_nothing_more_runs_after_stop(project, form):
    stop_during(LINES[form], project)
    assert is_untouched(project)


@pytest.mark.slow
@pytest.mark.parametrize("limit", [{"timeout": 0.3}, {"max_silence": 0.3}, {"max_memory": 1}])
def test_nothing_more_runs_after_a_limit(project, limit):
    assert run_command(LINES["trap"], project, **{"timeout": 30} | limit).stopped
    assert is_untouched(project)


@pytest.mark.slow
@pytest.mark.parametrize("form", ["list", "trap", "left its parent"])
def test_nothing_more_runs_of_a_stopped_background_process(project, form):
    background = Background("chat")
    background.start(LINES[form], project, Settings())
    assert eventually(lambda: sleepers(NAP))
    background.close()
    assert is_untouched(project)


@pytest.mark.slow
def test_a_program_may_clean_up_and_a_tracer_outlives_it(project):
    cleans = "import signal, subprocess\nsignal.signal(signal.SIGTERM, lambda *_: open('cleaned', 'w'))\n"
    write(project, {"cleans.py": f"{cleans}subprocess.run({NAP.split()})\n"})
    stop_during(f"{PYTHON} cleans.py; rm c.py", project, tracer=[sys.executable, "-c", TRACER])
    assert is_untouched(project)
    assert (project / "cleaned").exists() and (project / "traced").exists()
