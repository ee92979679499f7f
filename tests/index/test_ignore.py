import os
import random
import shutil
import subprocess

import pytest

from app.project.ignore import is_ignored, is_secret, is_test_path, walk
from tests.support.files import write

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def git(folder, *arguments):
    command = ["git", "-c", f"core.excludesFile={os.devnull}", *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


@needs_git
@pytest.mark.slow
def test_the_filter_agrees_with_git_on_random_rules(workspace):
    folders = ["", "a/", "b/", "a/b/", "a/a/", "b/c/a/"]
    files = [folder + name for folder in folders for name in ("x.py", "y.log", "z")]
    patterns = ["*", "*/", "*.py", "*.log", "a", "a/", "/a", "b/", "a/b", "a/*", "a/**", "**/a", "**/z", "/z"]
    patterns += ["b/**/x.py", "[xy].*", "?", "c/", "# z", "/*", "a/*/", "z/", "a/**/", "**"]
    write(workspace, dict.fromkeys(files, ""))
    git(workspace, "init", "-q")
    chance = random.Random(1)
    for _ in range(150):
        rules = {
            f"{folder}.gitignore": "\n".join(
                chance.choice(["", "", "!"]) + chance.choice(patterns) for _ in range(chance.randrange(4))
            )
            for folder in folders[:3]
        }
        write(workspace, rules)
        expected = set(git(workspace, "ls-files", "--others", "--exclude-standard").split())
        assert set(walk(workspace)) == expected, rules
        assert {file for file in [*files, *rules] if not is_ignored(workspace, file)} == expected, rules


def test_bringing_a_folder_back_does_not_bring_back_what_is_hidden_in_it(workspace):
    write(workspace, {".gitignore": "*.log\nlib\n", "app/.gitignore": "!/lib\n"})
    write(workspace, {"app/lib/a.py": "", "app/lib/private.log": ""})
    assert list(walk(workspace, "app/lib")) == ["app/lib/a.py"]


def test_a_malformed_rule_is_passed_over(workspace):
    write(workspace, {".gitignore": b"\xef\xbb\xbf*.log\r\n[z-a]\n!\nbad\\\n\xff\n", "a.log": "", "a.py": ""})
    assert list(walk(workspace)) == [".gitignore", "a.py"]


def test_rules_of_the_enclosing_repository_apply_unless_they_hide_the_workspace(workspace):
    write(workspace, {".git/info/exclude": "*.tmp", ".gitignore": "dist/\n/lib/gen.py\nscratch/\n"})
    write(workspace, dict.fromkeys(["lib/a.py", "lib/a.tmp", "lib/gen.py", "lib/dist/b.py"], ""))
    write(workspace, {"scratch/deep/c.py": ""})
    assert list(walk(workspace / "lib")) == ["a.py"]
    assert list(walk(workspace / "scratch")) == ["deep/c.py"]
    assert list(walk(workspace / "scratch" / "deep")) == ["c.py"]


def test_walking_a_subfolder_keeps_the_rules_from_above(workspace):
    write(workspace, {".gitignore": "*.log\nout/", "src/a.py": "", "src/a.log": "", "out/b.py": ""})
    assert list(walk(workspace, "src")) == ["src/a.py"]
    assert list(walk(workspace, "out")) == []
    assert list(walk(workspace / "src", "..")) == []


@pytest.mark.skipif(os.name == "nt", reason="needs links and pipes")
def test_links_and_pipes_are_left_out(workspace, tmp_path):
    write(tmp_path, {"outside/key.txt": "", "project/a.py": "", "project/.env": ""})
    (workspace / "out").symlink_to(tmp_path / "outside")
    (workspace / "notes.txt").symlink_to(".env")
    os.mkfifo(workspace / "pipe")
    assert list(walk(workspace)) == ["a.py"]
    assert is_ignored(workspace, "out/key.txt")
    assert is_ignored(workspace, "notes.txt")


def test_our_own_state_is_left_out_when_it_lies_in_the_workspace(workspace, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_HOME", str(workspace / "mc"))
    write(workspace, {"mc/state/log.jsonl": "", "mc/config/config.toml": "", "a.py": ""})
    assert list(walk(workspace)) == ["a.py"]
    assert is_ignored(workspace, "mc/config/config.toml")


@pytest.mark.parametrize(
    "path",
    [".env", "api/.ENV.local", "prod.env", "tls/site.pem", "id_ed25519", ".ssh/config", "secrets.yaml"],
)
def test_key_files_are_secret(path):
    assert is_secret(path)


@pytest.mark.parametrize("path", [".env.example", "secrets.py", "keys.py", "env.py", "credentials/views.py"])
def test_code_about_secrets_is_not(path):
    assert not is_secret(path)


def test_test_files_are_told_from_others():
    tests = ["tests/a.py", "test_a.py", "a_test.go", "src/a.spec.ts", "src/ParserTest.java", "conftest.py"]
    others = ["latest.py", "contest/a.py", "src/attest.ts", "testing_tools.py"]
    assert [path for path in tests + others if is_test_path(path)] == tests
