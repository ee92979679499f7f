"""Checks and formatters come from what the project's scripts, task files, hooks and CI run."""

import json

import pytest

from app.project.checks import runs_tests_of
from app.project.formatters import formatter_for
from tests.support.files import write
from tests.support.project import detect_checks

TOOLS = ("ruff", "mypy", "black", "flake8", "eslint", "prettier", "tsc", "pnpm", "bun")
PYTHON = {
    "pyproject.toml": "[tool.ruff]\n[tool.mypy]\n",
    "lib/a.py": "",
    "docs/conf.py": "",
    "tests/test_a.py": "def test_a(): pass\n",
}


@pytest.fixture(autouse=True)
def installed(workspace):
    for name in TOOLS:
        write(workspace, {f"node_modules/.bin/{name}": ""})
        (workspace / "node_modules/.bin" / name).chmod(0o755)


def scripts(**lines):
    return {"package.json": json.dumps({"scripts": lines}), "src/a.ts": "", "test/a.ts": ""}


def workflow(*lines):
    steps = [{"run": line} for line in lines]
    return {".github/workflows/ci.yml": json.dumps({"jobs": {"ci": {"steps": steps}}})}


def hooks(*given):
    return {".pre-commit-config.yaml": json.dumps({"repos": [{"hooks": given}]})}


def found(root, files):
    write(root, files)
    return [f"{check.kind}: {check.label()}" for check in detect_checks(root)]


@pytest.mark.parametrize(
    ("files", "linters"),
    [
        ({}, ["lint: ruff check .", "type: mypy ."]),
        (workflow("pytest"), []),
        (workflow("uv run --group dev ruff check lib/"), ["lint: ruff check lib/"]),
        (workflow("if true; then\n  mypy lib\nfi"), ["type: mypy lib"]),
        (workflow("./check.sh") | {"check.sh": 'FILES="lib"\nflake8 $FILES\n'}, ["lint: flake8 lib"]),
        ({".gitlab-ci.yml": "lint:\n  script:\n    - !tag flake8 lib\n"}, ["lint: flake8 lib"]),
        (
            {"Makefile": "CODE = lib\nlint:\n\t@ruff check --fix $(CODE)\n\tblack .\n"},
            ["lint: ruff check lib"],
        ),
        ({"justfile": 'code := "lib"\nlint:\n    mypy {{code}}\n'}, ["type: mypy lib"]),
        ({"tox.ini": "[testenv:style]\ncommands = flake8 {posargs:lib}\n"}, ["lint: flake8 lib"]),
        ({"tox.toml": '[env.types]\ncommands = [["mypy", "lib"]]\n'}, ["type: mypy lib"]),
        ({"noxfile.py": 'session.run("flake8", "lib")'}, ["lint: flake8 lib"]),
        (
            hooks({"id": "ruff", "args": ["--fix"], "exclude": "^docs/"}),
            ["lint: ruff check --force-exclude lib tests"],
        ),
        (hooks({"id": "flake8"}) | workflow("flake8 ."), ["lint: flake8 ."]),
        (hooks("no table", {"id": "flake8", "files": "("}) | {".travis.yml": "a: [", "tox.ini": "?"}, []),
    ],
)
def test_only_the_linters_that_the_project_runs_are_checks_and_on_its_paths(workspace, files, linters):
    assert found(workspace, PYTHON | files)[1:] == linters


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (workflow("pytest -m 'not slow' --cov lib -n auto tests"), "python -m pytest -m 'not slow' tests"),
        (workflow("pytest tests --benchmarks", "coverage run -m pytest"), "python -m pytest"),
        (workflow("pytest -k a lib", "pytest tests/"), "python -m pytest lib tests"),
        (
            {"tox.ini": "[testenv]\nsetenv =\n  MODE = 1\ncommands = pytest {posargs}"},
            "MODE=1 python -m pytest",
        ),
        ({"Makefile": "test:\n\tuv run -p 3.12 pytest\n\tuv run -p 3.13 pytest\n"}, "make test"),
        ({"Makefile": "test: .venv\n\tpytest\n.venv:\n\tpython -m venv .venv\n"}, "python -m pytest"),
        ({"Makefile": "test: test\n\tdocker run image pytest\n"}, "python -m pytest"),
    ],
)
def test_python_tests_run_with_the_projects_own_choice_of_tests(workspace, files, command):
    assert [line for line in found(workspace, PYTHON | files) if line.startswith("test")] == [
        f"test: {command}"
    ]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            scripts(test="pnpm lint && vitest run", lint="eslint . && prettier -c src test"),
            ["test: npm test", "lint: eslint .", "lint: prettier -c src test"],
        ),
        (
            scripts(pretest="eslint --fix src && prettier --write .", test="jest", lint="eslint ."),
            ["test: npm test", "lint: eslint src"],
        ),
        (scripts(test="tsc && mocha lib/test", types="tsc --noEmit"), ["test: npm test"]),
        (scripts(test="jest", build="tsc -w -p src"), ["test: npm test", "type: tsc --noEmit -p src"]),
        (
            scripts(test="run-s test:*", **{"test:a": "tsc && mocha", "test:b": "TZ=UTC jest"}),
            ["test: tsc && mocha", "test: TZ=UTC jest"],
        ),
        (
            scripts(test="npm run lint && ava", lint="node style.js"),
            ["test: npm test", "lint: node style.js"],
        ),
        (scripts(test="cd src && jest"), ["test: jest (in src)"]),
        (scripts(test="eslint ."), ["lint: eslint ."]),
        (scripts(test="npm test"), ["test: npm test"]),
        (scripts(lint="node style.js --fix"), []),
        (scripts(test="jest") | {"bun.lock": ""}, ["test: bun run test"]),
        ({"a.test.ts": 'import { test } from "bun:test";'}, ["test: bun test"]),
    ],
)
def test_a_script_is_taken_apart_and_nothing_runs_twice(workspace, files, expected):
    assert found(workspace, files) == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (PYTHON, {"lib/a.py": None}),
        (PYTHON | {"ruff.toml": "[format]"} | workflow("ruff check lib"), {"lib/a.py": None}),
        (PYTHON | workflow("ruff format --check lib"), {"lib/new.py": "ruff", "docs/conf.py": None}),
        (PYTHON | hooks({"id": "black", "exclude": "^docs/"}), {"lib/a.py": "black", "docs/conf.py": None}),
        (
            {"pyproject.toml": "[tool.black]\nextend-exclude = '^/docs/'"},
            {"a.py": "black", "docs/a.py": None},
        ),
        (scripts(lint="prettier -c src test"), {"src/a.ts": "prettier", "README.md": None}),
        (scripts(format="prettier -w 'src/**/*.{ts,css}'"), {"src/b/a.css": "prettier", "src/a.md": None}),
        ({"package.json": '{"lint-staged": {"*.js": "prettier -w"}}'}, {"a/b.js": "prettier", "a.md": None}),
        ({"package.json": '{"devDependencies": {"prettier": "3"}}'}, {"a.js": None}),
        ({".prettierrc": ""}, {"a.js": "prettier"}),
    ],
)
def test_a_formatter_is_given_only_the_files_that_the_project_formats(workspace, files, expected):
    write(workspace, files)
    assert {path: getattr(formatter_for(workspace, path), "name", None) for path in expected} == expected


def test_a_start_in_a_subfolder_lints_its_part_of_what_the_repository_lints(workspace):
    write(workspace, PYTHON | workflow("ruff check lib") | {".git/HEAD": ""})
    assert found(workspace / "lib", {}) == ["lint: ruff check ."]
    assert found(workspace / "docs", {}) == []


def test_the_runner_behind_make_test_may_be_narrowed_like_the_check(workspace):
    write(workspace, PYTHON | {"Makefile": "test:\n\tpytest tests\n"})
    check = detect_checks(workspace)[0]
    assert runs_tests_of(check, ["pytest", "tests/test_a.py"], workspace)
    assert not runs_tests_of(check, ["pytest", "-p", "other"], workspace)
