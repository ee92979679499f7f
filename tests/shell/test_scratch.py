"""A command before approval sees the project, and what it writes there is thrown away."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.core.errors import ToolError
from app.core.settings import Settings
from app.project.shell import run_discarding_writes, scratch
from tests.support.files import write
from tests.support.sandboxes import use_sandbox

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
GIT = "git -c user.name=t -c user.email=t@example.invalid"
FILES = {
    ".gitignore": "build/\n*.log\n",
    "a.py": "x = 1\n",
    "src/b.py": "y = 1\n",
    "old.log": "logged\n",
    "build/out.txt": "built\n",
    "node_modules/dep/index.js": "dependency\n",
}


@pytest.fixture(params=["overlay", "copy", "landlock", "landlock of Ubuntu 24.04", "no sandbox"])
def attempt(request, workspace, monkeypatch):
    settings = Settings(sandbox="off" if request.param == "no sandbox" else "auto")
    if request.param != "no sandbox":
        use_sandbox(request.param if "landlock" in request.param else "bubblewrap", monkeypatch)
    if request.param == "overlay" and not scratch.can_overlay(workspace, settings):
        pytest.skip("needs bubblewrap 0.11")
    if request.param == "copy":
        monkeypatch.setattr(scratch, "can_overlay", lambda place, settings: False)
    write(workspace, FILES)
    return lambda command: run_discarding_writes(command, workspace, settings, timeout=60)


def contents(root):
    return {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}


def test_a_command_sees_its_own_writes_and_the_project_stays_as_it_is(attempt, workspace):
    before = contents(workspace)
    ran = attempt(
        f"echo more >> a.py; echo more >> {workspace}/old.log; rm -r src; mkdir -p build new; "
        "echo x > build/out.txt; cat a.py old.log; pwd; exit 3"
    )
    assert (ran.exit_code, ran.output) == (3, f"x = 1\nmore\nlogged\nmore\n{workspace}\n")
    assert contents(workspace) == before
    assert attempt("cat a.py src/b.py").output == "x = 1\ny = 1\n"


def test_git_works_and_the_repository_stays_as_it_is(attempt, workspace):
    subprocess.run(f"git init -q && git add a.py && {GIT} commit -qm first", shell=True, check=True)
    before = contents(workspace)
    ran = attempt(f"git switch -qc topic && git add src && {GIT} commit -qm second && git log --format=%s")
    assert (ran.output, contents(workspace)) == ("second\nfirst\n", before)


def test_a_virtual_environment_and_node_modules_can_be_used(attempt, workspace):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", ".venv"], check=True)
    [packages] = workspace.glob(".venv/lib/*/site-packages")
    write(packages, {"dependency.py": "NAME = 'installed'\n"})
    before = contents(workspace)
    ran = attempt("python -c 'import a, dependency; print(a.x, dependency.NAME)'; cat node_modules/dep/*")
    assert (ran.output, contents(workspace)) == ("1 installed\ndependency\n", before)


def test_dependencies_stay_as_they_are(attempt, workspace):
    before = contents(workspace)
    attempt("mkdir node_modules/.cache; rm -r node_modules/dep")
    assert contents(workspace) == before


def test_a_sandbox_stops_writes_through_the_links_to_dependencies(attempt, workspace, request):
    if "no sandbox" in request.node.name:
        pytest.skip("only a sandbox can")
    write(workspace, {".venv/pyvenv.cfg": "home = /usr/bin\n"})
    before = contents(workspace)
    ran = attempt(
        "echo x >> node_modules/dep/index.js; echo x > .venv/new; rm .venv/pyvenv.cfg; "
        "ln node_modules/dep/index.js hard && echo x >> hard; mv node_modules/dep/index.js moved; "
        'echo x >> "${MINI_CURSOR_PROJECT_ROOT:-.}"/a.py; echo ran'
    )
    assert ran.output.endswith("ran\n") and contents(workspace) == before


def test_a_link_by_absolute_path_does_not_lead_a_write_back_into_the_project(attempt, workspace):
    (workspace / "link.py").symlink_to(workspace / "a.py")
    assert attempt("echo more >> link.py; cat a.py").output == "x = 1\nmore\n"
    assert (workspace / "a.py").read_text() == "x = 1\n"


def test_a_folder_whose_name_begins_like_the_projects_is_another_folder(attempt, workspace):
    assert attempt(f'test {workspace}-data = "$(echo {workspace.parent}/)project-data"').exit_code == 0


def test_what_the_user_saves_meanwhile_stays(attempt, workspace):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(attempt, "echo theirs > a.py; sleep 0.4")
        time.sleep(0.2)
        write(workspace, {"a.py": "mine\n", "new.txt": "mine\n"})
    assert running.result().exit_code == 0
    assert [(workspace / name).read_text() for name in ("a.py", "new.txt")] == ["mine\n"] * 2


def test_a_project_too_large_to_copy_is_refused_with_the_next_step(workspace, monkeypatch):
    write(workspace, FILES)
    monkeypatch.setattr(scratch, "MAX_FILES", 1)
    with pytest.raises(ToolError, match="Put it in the plan"):
        run_discarding_writes("touch made", workspace, Settings(sandbox="off"), timeout=60)
