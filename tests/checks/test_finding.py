import pytest

from app.project.checks import Frame, frames, related_tests
from tests.support.files import write
from tests.support.project import detect_checks

PYTEST = "def test_a(): pass\n"
UNITTEST = "import unittest\nclass A(unittest.TestCase): pass\n"
NPM = '{"scripts": {"test": "jest"}}'


def labels(root, *paths):
    return [check.label() for check in detect_checks(root, paths)]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, []),
        ({"a.py": ""}, []),
        ({"test_a.py": PYTEST}, ["python -m pytest"]),
        ({"tests/test_a.py": PYTEST}, ["python -m pytest"]),
        ({"test_a.py": UNITTEST}, ["python -m unittest"]),
        ({"test_a.py": UNITTEST, "pyproject.toml": "[tool.pytest.ini_options]"}, ["python -m pytest"]),
        ({"manage.py": "", "shop/tests.py": "from django.test import TestCase"}, ["python manage.py test"]),
        ({"package.json": NPM}, ["npm test"]),
        ({"package.json": '{"scripts": {"test": "echo no test specified"}}'}, []),
        ({"package.json": "{broken", "a.test.js": "require('node:test')"}, ["node --test"]),
        ({"go.mod": ""}, ["go test ./...", "go vet ./..."]),
        ({"Cargo.toml": "[workspace]"}, ["cargo test --workspace"]),
        ({"pom.xml": ""}, ["mvn test"]),
        ({"build.gradle.kts": ""}, ["gradle test"]),
        ({"Makefile": "test := 1\nlint:\n\tx\ncheck: all\n"}, ["make check", "make lint"]),
        ({"Makefile": "test:\n\tx", "test_a.py": PYTEST}, ["python -m pytest"]),
    ],
)
def test_checks_are_found_from_the_projects_files(workspace, files, expected):
    write(workspace, files)
    assert labels(workspace) == expected


def test_linters_count_only_when_configured_and_installed(workspace):
    tools = {f"node_modules/.bin/{name}": "" for name in ("ruff", "mypy")}
    write(workspace, tools)
    for tool in tools:
        (workspace / tool).chmod(0o755)
    assert labels(workspace) == []
    write(workspace, {"pyproject.toml": "[tool.ruff]\n[tool.mypy]\nstrict = true\nfiles = ['app']\n"})
    assert labels(workspace) == ["ruff check .", "mypy"]


def test_a_monorepo_uses_the_checks_of_the_folder_that_changed(workspace):
    write(workspace, {"api/pyproject.toml": "", "api/tests/test_a.py": PYTEST, "web/package.json": NPM})
    write(workspace, {"jvm/pom.xml": "", "jvm/core/pom.xml": "", "web/node_modules/x/package.json": NPM})
    assert labels(workspace, "api/new/module.py") == ["python -m pytest (in api)"]
    assert labels(workspace, "web/src/a.ts", "web/style.css") == ["npm test (in web)"]
    assert labels(workspace, "jvm/core/src/A.java") == ["mvn test (in jvm)"]
    assert labels(workspace) == ["python -m pytest (in api)", "mvn test (in jvm)", "npm test (in web)"]


def test_a_package_without_tests_falls_back_on_those_of_the_root(workspace):
    write(workspace, {"package.json": NPM, "packages/a/package.json": "{}"})
    assert labels(workspace, "packages/a/index.js") == ["npm test"]


def test_the_users_command_replaces_the_detected_tests_and_is_trusted(workspace, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_TEST_COMMAND", "./ci")
    write(workspace, {"go.mod": ""})
    found = [(check.command, check.trusted) for check in detect_checks(workspace)]
    assert found == [("./ci", True), ("go vet ./...", False)]


def test_related_tests_are_those_named_after_a_file_or_importing_it(workspace):
    names = ("shop/cart.py", "tests/test_cart.py", "tests/test_user.py", "go/a.go", "go/b_test.go")
    write(workspace, dict.fromkeys(names, ""))
    write(workspace, dict.fromkeys(["tests/test_a.py", "tests/conftest.py"], "from shop.cart import total"))
    assert related_tests(workspace, ["shop/cart.py"]) == ["tests/test_cart.py", "tests/test_a.py"]
    assert related_tests(workspace, ["go/a.go", "tests/test_user.py"]) == [
        "tests/test_user.py",
        "go/b_test.go",
    ]


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (
            "py",
            'File "/srv/x/p/main.py", line 3, in run\nFile "/usr/lib/python3.11/p/main.py", line 1, in f\n'
            'File "C:\\x\\p\\Sum.py", line 7, in add',
        ),
        ("py", "p/main.py:3: in run\n    add()\np/Sum.py:7: in add"),
        (
            "py",
            '  File \x1b[35m"p/main.py"\x1b[0m, line \x1b[35m3\x1b[0m, in \x1b[35mrun\x1b[0m\n'
            "\x1b[1m\x1b[31mp/Sum.py\x1b[0m:7: in add",
        ),
        (
            "js",
            "  at add (/my app/p/Sum.js:7:1)\n  at x (/node_modules/p/Sum.js:1:1)\n  at run (p/main.js:3:1)",
        ),
        ("java", "\tat p.Sum.add(Sum.java:7)\n\tat org.Sum.x(Sum.java:1)\n\tat p.main.run(main.java:3)"),
    ],
)
def test_frames_are_those_of_the_workspace_innermost_last(workspace, suffix, text):
    write(workspace, {f"p/main.{suffix}": "", f"p/Sum.{suffix}": ""})
    assert frames(text, workspace) == [
        Frame(f"p/main.{suffix}", 3, "run"),
        Frame(f"p/Sum.{suffix}", 7, "add"),
    ]


def test_frames_never_point_outside_the_workspace_or_at_secrets(workspace):
    write(workspace, {"../other.py": "", "prod.env": ""})
    assert frames('File "../other.py", line 1\nprod.env:1: bad', workspace) == []
