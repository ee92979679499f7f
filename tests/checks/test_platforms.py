"""Checks and commands where the machine is unusual."""

import pytest

from app.project.shell import system
from tests.support.project import detect_checks, run_check
from tests.support.script import BUGGY, TEST


def test_a_colon_in_the_name_of_our_folder_breaks_no_check(project, tmp_path, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_HOME", str(tmp_path / "a:b"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    root = project({"calc.py": BUGGY, "test_calc.py": TEST})
    assert run_check(detect_checks(root)[0], root).failing == ["test_calc.py::test_add"]


@pytest.mark.parametrize(("build", "script"), [("pom.xml", "mvnw"), ("build.gradle", "gradlew")])
def test_windows_is_given_the_path_of_a_projects_wrapper(project, monkeypatch, build, script):
    root = project({build: "", script: ""})
    monkeypatch.setattr(system, "WINDOWS", True)
    assert detect_checks(root)[0].command == rf".\{script} test"
