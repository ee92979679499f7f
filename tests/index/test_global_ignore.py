"""What the user's own ignore list names is left out, as git leaves it out."""

import shutil
import subprocess

import pytest

from app.project.ignore import is_ignored, walk
from app.services.codebase_indexer import index_codebase, search_codebase
from tests.support.files import write

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


@pytest.fixture
def user(tmp_path_factory, monkeypatch, workspace):
    folder = tmp_path_factory.mktemp("user")
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    monkeypatch.delenv("GIT_CONFIG_GLOBAL", raising=False)
    write(workspace, {"a.py": "connect = 1\n", "notes.private": "connect\n", "scratch/b.py": "connect = 2\n"})
    subprocess.run(["git", "init", "-q"], cwd=workspace, check=True)
    return folder


@pytest.mark.parametrize(
    ("file", "settings"),
    [
        (".config/git/ignore", {}),
        ("my list", {".gitconfig": '[core]\nexcludesFile = "~/my list"'}),
        ("list", {".gitconfig": "[include]\npath = more", "more": "[core]\nexcludesfile = ~/list"}),
    ],
)
def test_what_the_global_list_names_is_neither_listed_nor_indexed(workspace, user, model, file, settings):
    write(user, {file: "*.private\nscratch/\n", **settings})
    assert list(walk(workspace)) == ["a.py"] and is_ignored(workspace, "scratch/b.py")
    index_codebase(workspace)
    assert [hit.metadata["source"] for hit in search_codebase("connect")] == ["a.py"]


def test_the_list_may_be_a_link_in_the_xdg_folder(workspace, user, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(user / "xdg"))
    write(user, {"dotfiles/ignore": "*.private\n", "xdg/git/config": ""})
    (user / "xdg/git/ignore").symlink_to(user / "dotfiles/ignore")
    assert is_ignored(workspace, "notes.private")


def test_the_project_brings_back_what_the_global_list_names(workspace, user):
    write(user, {".config/git/ignore": "*.private\n"})
    write(workspace, {".gitignore": "!notes.private\n"})
    assert not is_ignored(workspace, "notes.private") and is_ignored(workspace, "other.private")


def test_git_is_started_again_only_when_its_settings_change(workspace, user, monkeypatch):
    trace = user / "trace"
    monkeypatch.setenv("GIT_TRACE", str(trace))
    assert not any(is_ignored(workspace, "notes.private") for _ in range(20))
    write(user, {".gitconfig": "[core]\nexcludesFile = ~/list", "list": "*.private"})
    assert all(is_ignored(workspace, "notes.private") for _ in range(20))
    assert trace.read_text().count("git config") == 2
