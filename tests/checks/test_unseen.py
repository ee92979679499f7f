"""Which checks can see a change to a document, and what is shown of a check while it runs."""

import json

import pytest

from app.project.shell.check_progress import last_line
from app.schemas.checks import Check
from app.services.baseline import able_to_see
from tests.support.files import write

PYTEST, NPM_LINT = Check(kind="test", command="pytest"), Check(kind="lint", command="npm run lint")


def scripts(**lines):
    return {"package.json": json.dumps({"scripts": lines, "files": ["README.md"]})}


@pytest.mark.parametrize(
    ("path", "files", "check"),
    [
        ("README.md", {"pyproject.toml": 'readme = "README.md"', "setup.py": 'open("README.md")'}, PYTEST),
        ("CHANGELOG", {"a.py": "# See the CHANGELOG.\n"}, PYTEST),
        ("docs/guide.rst", {}, Check(kind="lint", command="ruff check .")),
        ("packages/one/README.md", scripts(lint="eslint src", format="prettier --write ."), NPM_LINT),
    ],
)
def test_a_document_that_nothing_reads_is_unseen(tmp_path, path, files, check):
    write(tmp_path, files)
    assert able_to_see(tmp_path, [check], [path]) == []


@pytest.mark.parametrize(
    ("path", "files", "check"),
    [
        ("README.md", {"src/lib.rs": '#![doc = include_str!("../README.md")]'}, PYTEST),
        ("README.md", {"main.go": "//go:embed README.md\n"}, PYTEST),
        ("README.md", {"pytest.ini": "[pytest]\naddopts = --doctest-glob=*.md"}, PYTEST),
        ("README.md", {"test_docs.py": 'ROOT.rglob("*.md")'}, PYTEST),
        ("docs/guide.rst", {"test_docs.py": '(ROOT / "docs").iterdir()'}, PYTEST),
        ("README.md", {}, Check(kind="test", command="pytest README.md")),
        ("README.md", scripts(lint="eslint . && npm run style", style="prettier --check ."), NPM_LINT),
        ("README.md", scripts(lint="unheard-of"), NPM_LINT),
        (
            "README.md",
            {"Makefile": "lint:\n\truff check\n\tcodespell"},
            Check(kind="lint", command="make lint"),
        ),
        ("README.md", {"bin/test": "pytest\nmkdocs build"}, Check(kind="test", command="bin/test")),
        ("requirements.txt", {}, PYTEST),
        ("docs/rates.json", {}, PYTEST),
        ("src/prompts/greeting.md", {}, PYTEST),
        ("tests/data/README.md", {}, PYTEST),
    ],
)
def test_data_and_documents_that_a_check_reads_are_seen(tmp_path, path, files, check):
    write(tmp_path, files)
    assert able_to_see(tmp_path, [check], [path]) == [check]


@pytest.mark.parametrize(
    ("output", "line"),
    [
        ("one\ntwo\n\n", "two"),
        ("10%\r20%\r", "20%"),
        ("test_a.py ..F.", "test_a.py ..F."),
        ("a\tb\u202e\x9b\n", "a b"),
        ("using gh" + "p_aB3dE5", "using"),
    ],
)
def test_the_last_line_is_plain_and_holds_no_begun_secret(output, line):
    assert last_line(output) == line
