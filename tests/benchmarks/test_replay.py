"""The replay benchmark, on a repository of a few commits."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.replay.billing import Bill
from benchmarks.replay.clone import Clone, UnusableClone, git
from benchmarks.replay.commits import Commit, choose_commits
from benchmarks.replay.hunks import hunks_between
from benchmarks.replay.model import ScriptedModel
from tests.support.files import write

pytestmark = pytest.mark.slow

LINES = "".join(f"value_{number} = {number}\n" for number in range(100))
TWO_EDITS = LINES.replace("= 5\n", "= -5\n").replace("= 95\n", "= -95\n")


def commit(folder, message, files=None, author="Ada"):
    if files:
        write(folder, files)
        git(folder, "add", "--all")
    identity = ["-c", f"user.name={author}", "-c", "user.email=ada@example.com", "-c", "commit.gpgsign=false"]
    git(folder, *identity, "commit", "--allow-empty", "--message", message)


@pytest.fixture
def repository(workspace):
    git(workspace, "init", "--initial-branch=trunk")
    commit(workspace, "Start", {"a.py": LINES})
    return workspace


def test_only_small_text_commits_by_people_are_chosen(repository):
    commit(repository, "Add a note\n\nSigned-off-by: Ada", {"café note.txt": "hello\n"})
    commit(repository, "Bump", {"version.txt": "2\n"}, author="dependabot[bot]")
    commit(repository, "Too long", {"long.py": LINES * 4})
    commit(repository, "Lock", {"uv.lock": "x\n"})
    commit(repository, "Binary", {"logo.png": b"\0\1"})
    commit(repository, "Latin-1", {"old.txt": b"caf\xe9\n"})
    commit(repository, "From Latin-1", {"old.txt": "café\n"})
    commit(repository, "Empty")
    (repository / "version.txt").unlink()
    commit(repository, "Change and delete", {"a.py": TWO_EDITS})

    chosen = choose_commits(repository, 8)

    assert [(each.task, each.files) for each in chosen] == [
        ("Change and delete", {"a.py": TWO_EDITS, "version.txt": None}),
        ("Add a note", {"café note.txt": "hello\n"}),
    ]
    assert choose_commits(repository, 1) == chosen[:1]


@pytest.mark.parametrize(
    ("mode", "source", "path"),
    [("120000", "HEAD:a.py", "link"), ("160000", "HEAD", "submodule"), ("100755", "HEAD:a.py", "a.py")],
)
def test_symlinks_submodules_and_modes_are_passed_over(repository, mode, source, path):
    entry = f"{mode},{git(repository, 'rev-parse', source)},{path}"
    git(repository, "update-index", "--add", "--cacheinfo", entry)
    commit(repository, "Not text")
    assert choose_commits(repository, 8) == []


def test_hunks_take_context_until_they_are_unique():
    block = "open()\nstep()\nclose()\n"
    old = f"first\n{block}second\n{block}third\n"
    new = f"first\n{block}second\n{block.replace('step', 'jump')}third\n"
    (hunk,) = hunks_between(old, new)
    assert (hunk.line, hunk.old) == (5, f"second\n{block}third\n")
    assert old.replace(hunk.old, hunk.new) == new


def test_only_text_after_the_cached_prefix_is_billed():
    bill, reply = Bill(), {"role": "assistant", "content": "ok"}
    first, more = {"role": "user", "content": "x" * 1000}, {"role": "user", "content": "more"}
    bill.add({"messages": [first]}, reply)
    read_at_first = bill.read

    bill.add({"messages": [first, reply, more]}, reply)
    assert bill.read - read_at_first == len("\n<user>more")

    bill.add({"messages": [first, reply, more], "tools": [{"name": "new"}]}, reply)
    assert bill.read > 2 * read_at_first
    assert (bill.calls, bill.written) == (3, 3 * len("\n<assistant>ok"))


def request(shown, **tools):
    schemas = {name: {"properties": {field: {} for field in fields}} for name, fields in tools.items()}
    return {
        "messages": [{"role": "user", "content": shown}],
        "tools": [{"function": {"name": name, "parameters": schema}} for name, schema in schemas.items()],
    }


@pytest.mark.parametrize(("parameters", "edit_calls"), [(["old_text"], 2), (["old_text", "edits"], 1)])
def test_model_plans_then_edits_as_the_schemas_allow(repository, parameters, edit_calls):
    model = ScriptedModel(repository, Commit("1", "Negate", {"a.py": TWO_EDITS, "new.py": "x = 1\n"}))
    asked = request(LINES, propose_plan=["files_to_change"], replace_in_file=parameters)
    assert model.reply(asked) == [("propose_plan", {"files_to_change": ["a.py", "new.py"]})]
    assert [call.name for call in model.reply(asked)] == ["replace_in_file"] * edit_calls + ["write_file"]


def test_model_with_a_shell_looks_edits_and_tests_once(repository):
    write(repository, {"go.mod": "", "a.go": LINES})
    model, asked = ScriptedModel(repository, Commit("1", "Negate", {"a.go": TWO_EDITS})), request("", bash=[])
    steps = [[call.name for call in model.reply(asked)] for _ in range(3)]
    assert steps == [["bash"], ["read", "read"], ["edit"]]
    write(repository, {"a.go": TWO_EDITS})
    assert model.reply(asked) == [("bash", {"command": "go test ./... 2>&1 | tail -20"})]
    assert model.reply(asked) == "The change is made."


@pytest.mark.parametrize("path", ["a.py", "untracked.py"])
def test_clone_with_uncommitted_work_is_refused(repository, path):
    write(repository, {path: "mine\n"})
    with pytest.raises(UnusableClone, match="uncommitted work"):
        Clone.open(repository)


def test_folder_that_is_not_the_top_of_a_repository_is_refused(repository):
    (repository / "inner").mkdir()
    with pytest.raises(UnusableClone, match="not the top folder"):
        Clone.open(repository / "inner")


def test_crash_is_reported_and_the_clone_is_put_back_with_its_ignored_files(repository, tmp_path):
    commit(repository, "Ignore the key", {".gitignore": "key*\n", "key [1].txt": "mine\n"})
    crashing_agent = "open('litter.txt', 'w').close()\nraise SystemExit('broken')\n"
    write(tmp_path / "checkout", {"app/__init__.py": "", "app/session.py": crashing_agent})
    options = ["--checkout", tmp_path / "checkout", "--out", tmp_path / "out.jsonl", "--pi", "false"]

    command = [sys.executable, "-m", "benchmarks.replay", repository, *options]
    printed = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)

    ours = json.loads((tmp_path / "out.jsonl").read_text().splitlines()[0])
    assert (ours["status"], ours["summary"].strip()) == ("crashed", "broken")
    assert "| 0 of 1 |" in printed
    assert git(repository, "branch", "--show-current") == "trunk"
    assert git(repository, "status", "--porcelain") == ""
    assert (repository / "key [1].txt").read_text() == "mine\n"
