"""The project's formatter, on the lines that a run has written."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from app.core.config import load_settings
from app.project.formatters import formatted, formatter_for
from tests.support.files import write
from tests.support.script import ACCEPT, DONE, plan, replace, shell

RUFF = shutil.which("ruff", path=Path(sys.executable).parent)
CONFIG = {"pyproject.toml": "[tool.ruff.format]\n"}
pytestmark = pytest.mark.skipif(not RUFF, reason="needs ruff")


@pytest.fixture(autouse=True)
def ruff(tmp_path, monkeypatch):
    """Commands do not see the environment that the tests run in."""
    (folder := tmp_path / "bin").mkdir()
    shutil.copy(RUFF, folder)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


def edited(project, model, session, text, old, new):
    (project / "a.py").write_bytes(text.encode())
    model.replies(plan("a.py"), replace("a.py", old, new), DONE, ACCEPT)
    assert session.send("change x").changed_files == ["a.py"]
    return (project / "a.py").read_bytes().decode()


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_new_lines_are_formatted_and_their_neighbours_are_not(project, model, session, ending):
    write(project, CONFIG)
    before = "a  =  'a'\nx = 1\nb  =  [1,\n  2]\n".replace("\n", ending)
    after = edited(project, model, session, before, "x = 1", "x = {'k':\n 2}\ny=3")
    assert after == "a  =  'a'\nx = {\"k\": 2}\ny = 3\nb  =  [1,\n  2]\n".replace("\n", ending)
    session.undo()
    assert (project / "a.py").read_bytes().decode() == before


def test_formatting_that_would_change_the_meaning_in_part_is_left(project, model, session):
    write(project, CONFIG)
    before = "if __name__:\n  if __doc__:\n    a = 1\n  x = 1\n"
    assert edited(project, model, session, before, "x = 1", "x = 2") == before.replace("x = 1", "x = 2")


def test_with_no_configuration_or_with_the_setting_off_nothing_is_formatted(
    project, model, session, monkeypatch
):
    assert edited(project, model, session, "x = 1\n", "x = 1", "x=2") == "x=2\n"
    write(project, CONFIG)
    monkeypatch.setenv("MINI_CURSOR_AUTO_FORMAT", "false")
    assert edited(project, model, session, "x = 1\n", "x = 1", "x=2") == "x=2\n"


def test_the_plan_names_the_formatter_before_it_runs(project, model, open_session):
    write(project, CONFIG)
    model.replies(plan("a.py"))
    assert "formatted by the project's ruff" in open_session().send("change x").summary


@pytest.mark.slow
def test_what_the_run_has_committed_is_not_formatted_afterwards(project, model, session):
    write(project, CONFIG | {"a.py": "x = 1\n"})
    subprocess.run(["git", "init", "-q"], cwd=project, check=True)
    commit = "git add a.py && git -c user.name=t -c user.email=t@example.invalid commit -qm Change"
    model.replies(
        plan("a.py", commands=[commit]), replace("a.py", "x = 1", "x=2"), shell(commit), DONE, ACCEPT
    )
    done = session.send("change x and commit")
    assert (done.status, (project / "a.py").read_text()) == ("unchecked", "x=2\n")


@pytest.mark.slow
def test_a_project_that_lints_one_folder_and_formats_nothing_gets_just_that(project, model, session):
    files = {"pyproject.toml": "[tool.ruff]\n", "Makefile": "lint:\n\truff check lib\n", "lib/b.py": ""}
    write(project, files | {"test_a.py": "import a\ndef test_x(): assert a.x\n"})
    assert edited(project, model, session, "x = 1\n", "x = 1", "import os\nx='a'") == "import os\nx='a'\n"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("rustfmt"), reason="needs rustfmt")
def test_rustfmt_is_told_the_edition_that_the_crate_inherits(workspace):
    crates = {
        "Cargo.toml": '[workspace.package]\nedition = "2024"\n',
        "a/Cargo.toml": "[package]\nedition.workspace = true\n",
        "a/src/lib.rs": "",
    }
    write(workspace, crates)
    text = "fn f(a: Option<bool>) { if let Some(b) = a && b {} }\n"
    formatter = formatter_for(workspace, "a/src/lib.rs")
    assert "        && b\n" in formatted(formatter, workspace, load_settings(workspace), "a/src/lib.rs", text)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("prettier"), reason="needs prettier")
def test_prettier_has_the_projects_options_and_leaves_ignored_files_alone(workspace):
    package = '{"scripts": {"format": "prettier --single-quote --write ."}}'
    write(workspace, {"package.json": package, ".prettierignore": "src/b.js", "src/a.js": ""})
    texts = [
        formatted(formatter_for(workspace, path), workspace, load_settings(workspace), path, 'f( "a" )\n')
        for path in ("src/a.js", "src/b.js")
    ]
    assert texts == ["f('a');\n", 'f( "a" )\n']
