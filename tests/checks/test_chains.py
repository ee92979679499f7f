"""Test commands with several steps, and package managers, with the real tools."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from app.project.checks import pinned
from tests.support.files import write
from tests.support.project import detect_checks, run_check

pytestmark = pytest.mark.slow

NODE_TEST = 'require("node:test").test("works", () => require("assert").ok(%s));\n'
ESLINT = {"eslint.config.js": 'module.exports = [{ rules: { "no-unused-vars": "error" } }];'}


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"needs {' and '.join(programs)}")


def package(scripts=None, **more):
    return json.dumps({"version": "1.0.0", "scripts": scripts or {}, **more})


def results(root):
    return [run_check(pinned(root, check), root) for check in detect_checks(root)]


def set_up(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@needs("node", "eslint", "prettier")
def test_a_failing_linter_does_not_hide_the_tests_and_fixes_nothing(project):
    scripts = {"test": "npm run lint && MODE=a node --test", "lint": "eslint --fix a.js && prettier -c a.js"}
    files = {"a.js": "let  spare\n", "a.test.js": NODE_TEST % 'process.env.MODE === "a"'}
    root = project({"package.json": package(scripts), **ESLINT, **files})
    tests, eslint, prettier = results(root)
    assert tests.ok and tests.passed == ["a.test.js::works"]
    assert [problem.path for problem in eslint.problems + prettier.problems] == ["a.js", "a.js"]
    assert (root / "a.js").read_text() == files["a.js"]


@needs("node", "tsc")
def test_a_build_step_runs_before_the_tests_that_it_writes_and_fails_them_if_it_fails(project):
    source = "declare const require: any;\nconst size: number = %s;\n" + NODE_TEST % "size"
    files = {
        "package.json": package({"pretest": "tsc", "test": "node --test lib/*.test.js"}),
        "tsconfig.json": '{"compilerOptions": {"outDir": "lib", "types": [], "lib": ["es5"]}}',
    }
    [built] = results(project({**files, "a.test.ts": source % "1"}))
    assert built.passed == ["lib/a.test.js::works"]
    [broken] = results(project({"a.test.ts": source % '"big"'}))
    assert (broken.tests, broken.could_not_run) == ({"npm test": "error"}, "")
    assert "TS2322" in broken.failure_text()


@needs("node")
def test_a_step_after_the_runner_still_decides(project):
    files = {"a.test.js": NODE_TEST % "true", "smoke.js": "throw new Error('no smoke')"}
    [result] = results(project({"package.json": package({"test": "node --test && node smoke.js"}), **files}))
    assert result.tests == {"a.test.js::works": "passed", "npm test": "error"}


@needs("node", "eslint")
def test_a_linter_does_not_hide_an_unknown_runner_either(project):
    files = {"a.js": "let spare", "run.js": "console.log('1 passed')", **ESLINT}
    tests, lint = results(project({"package.json": package({"test": "eslint . && node run.js"}), **files}))
    assert (tests.passed, len(lint.problems)) == (["npm test"], 1)


@pytest.mark.parametrize(
    "recipe",
    [
        {"Makefile": "export MODE = a\ntest: data\n\t@pytest tests\ndata:\n\techo 1 > made.txt\n"},
        {"justfile": "data:\n    echo 1 > made.txt\ntest *more: data\n    MODE=a pytest tests {{more}}\n"},
    ],
)
def test_a_plain_recipe_is_read_test_by_test_and_can_be_narrowed(project, recipe):
    test = "import os\ndef test_it(): assert os.environ['MODE'] == 'a' and os.path.exists('made.txt')\n"
    root = project({**recipe, "tests/test_a.py": test, "tests/test_b.py": test})
    [check] = detect_checks(root)
    assert len(run_check(check, root).passed) == 2
    assert run_check(check, root, only=["tests/test_b.py"]).passed == ["tests/test_b.py::test_it"]


def node_workspace(top, version):
    """Its package `app` tests with a program and a library from the package beside it."""
    runner = "#!/usr/bin/env node\nif (require('helper').size === 1) console.log('1 passed');\n"
    files = {
        "package.json": package(private=True, workspaces=["app", "helper"]),
        "helper/package.json": package(name="helper", bin={"check": "check.js"}, exports="./index.js"),
        "helper/index.js": "exports.size = 1;",
        "helper/check.js": runner,
        "app/package.json": package(
            {"pretest": "check", "test": "check && node --test"}, name="app", dependencies={"helper": version}
        ),
        "app/a.test.js": NODE_TEST % 'require("helper").size',
    }
    write(top, files)
    (top / "helper/check.js").chmod(0o755)


@pytest.mark.parametrize(
    ("version", "files", "install"),
    [
        pytest.param("*", {}, "npm install --offline --no-audit", marks=needs("npm"), id="npm"),
        pytest.param(
            "workspace:*",
            {"pnpm-workspace.yaml": "packages: [app, helper]"},
            "pnpm install --offline",
            marks=needs("pnpm"),
            id="pnpm",
        ),
        pytest.param(
            "workspace:*",
            {
                "yarn.lock": "",
                ".yarnrc.yml": "enableNetwork: false\nenableImmutableInstalls: false\n",
            },
            "yarn install",
            marks=needs("yarn"),
            id="yarn-pnp",
        ),
    ],
)
def test_a_start_inside_one_package_of_a_node_workspace(workspace, version, files, install):
    node_workspace(workspace, version=version)
    write(workspace, files)
    set_up(workspace, *install.split())
    if "yarn" in install and not (workspace / ".pnp.cjs").exists():
        pytest.skip("needs Yarn 2 or later")
    [result] = results(workspace / "app")
    assert result.passed == ["a.test.js::works"], result.output


@needs("vitest")
def test_vitest_loads_its_settings_when_the_packages_lie_above_the_start(workspace):
    files = {
        "package.json": package(workspaces=["app"]),
        "node_modules/.keep": "",
        "app/package.json": package({"test": "vitest"}),
        "app/vitest.config.mjs": "export default { test: { globals: true } };",
        "app/a.test.js": 'test("works", () => {});',
    }
    write(workspace, files)
    [result] = results(workspace / "app")
    assert result.passed == ["a.test.js::works"], result.output
    assert not (workspace / "app/node_modules").exists()


@pytest.fixture
def uv_workspace(workspace, tmp_path, monkeypatch):
    """Its member `app` needs a wheel that only uv's cache and the workspace's environment hold."""
    (wheels := workspace / "wheels").mkdir()
    with zipfile.ZipFile(wheels / "helper-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("helper.py", "SIZE = 1\n")
        wheel.writestr("helper-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: helper\nVersion: 1\n")
        wheel.writestr("helper-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("helper-1.dist-info/RECORD", "")
    test = "import unittest, helper\nclass A(unittest.TestCase):\n    def test_it(self): assert helper.SIZE\n"
    files = {
        "pyproject.toml": '[tool.uv.workspace]\nmembers = ["app"]\n',
        "app/pyproject.toml": '[project]\nname = "app"\nversion = "1"\ndependencies = ["helper"]\n',
        "app/test_a.py": test,
    }
    write(workspace, files)
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv"))
    handler = partial(SimpleHTTPRequestHandler, directory=wheels)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        source = ["--no-index", "--find-links", f"http://127.0.0.1:{server.server_port}/"]
        set_up(workspace / "app", "uv", "sync", "--python", os.path.realpath(sys.executable), *source)
        server.shutdown()
    shutil.rmtree(wheels)
    return workspace


@needs("uv")
def test_a_member_of_a_uv_workspace_uses_the_environment_above_it(uv_workspace):
    [result] = results(uv_workspace / "app")
    assert result.summary() == "1 passed"


@needs("uv")
def test_a_uv_project_with_no_environment_gets_one_from_uvs_cache(uv_workspace):
    shutil.rmtree(uv_workspace / ".venv")
    [result] = results(uv_workspace / "app")
    assert result.summary() == "1 passed"
    assert not (uv_workspace / ".venv").exists()


def test_a_uv_project_whose_environment_cannot_be_built_does_not_use_the_systems_python(project, monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    [result] = results(project({"uv.lock": "", "pyproject.toml": "", "test_a.py": "def test_a(): pass\n"}))
    assert "run `uv sync`" in result.could_not_run
