import shlex

import pytest

from app.project.checks import runs_tests_of
from app.schemas.checks import Check
from tests.support.files import write


@pytest.mark.parametrize(
    ("trusted", "command", "is_narrower"),
    [
        ("python -m pytest", "pytest -q tests/unit/test_a.py::test_one -k one", True),
        ("pytest tests/unit", "pytest tests/unit/test_a.py", True),
        ("go test ./...", "go test ./tests/unit -run One", True),
        ("npm test", "npm test -- tests/unit/test_a.py", True),
        ("make test", "make test", True),
        ("python -m pytest", "uv run --frozen pytest -q", True),
        ("pytest", "poetry run python -m pytest tests/unit", True),
        ("pytest", "uv run --with other pytest", False),
        ("pytest tests/unit", "pytest", False),
        ("pytest tests/unit", "pytest tests/live", False),
        ("pytest", "pytest --basetemp=tests", False),
        ("pytest", "pytest ../other/", False),
        ("npm test", "npm test -- -t -u", False),
        ("make test", "make test -k clean", False),
        ("python tests/run.py", "python scripts/", False),
    ],
)
def test_only_fewer_of_the_trusted_tests_count_as_narrowed(workspace, trusted, command, is_narrower):
    write(
        workspace,
        dict.fromkeys(["tests/unit/test_a.py", "tests/live/test_b.py", "tests/run.py", "scripts/a.py"], ""),
    )
    assert runs_tests_of(Check(kind="test", command=trusted), shlex.split(command), workspace) == is_narrower
