"""One run tells which changed lines passing tests ran. A test is skipped where its toolchain is absent."""

import json
import shutil
import sys
import venv
from pathlib import Path

import pytest

from app.project.checks import Check, changed_spots
from app.project.workspace import FileChange
from tests.support.project import run_check

pytestmark = pytest.mark.slow

PYTEST = f"{sys.executable} -m pytest"


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"needs {' and '.join(programs)}")


def run_changed(root, command):
    """Runs the command as if each 77 in the project's files had been a 66."""
    texts = {
        file.relative_to(root).as_posix(): file.read_text()
        for pattern in ("*.*", "src/*.*", "calc/*.*", "other/*.*")
        for file in root.glob(pattern)
        if file.is_file()
    }
    changes = [
        FileChange(path, text.replace("77", "66"), text, "") for path, text in texts.items() if "77" in text
    ]
    return run_check(Check(kind="test", command=command), root, changed=changes)


def told(result):
    return {path: (each.ran, each.missed) for path, each in result.coverage.items()}


CALC = "def add(a):\n    if a < 0:\n        return -77\n    return a + 77\n"
PYTHON = {
    "calc.py": CALC,
    "imported.py": "LIMIT = 77\n\n\ndef unused():\n    return 77\n",
    "short.py": "def unused(): return 77\n",
    "constants.py": "LIMIT = 77\n",
    "lonely.py": "LIMIT = 77\n",
}
PYTHON_TOLD = {
    "calc.py": (True, [3]),
    "imported.py": (False, [5]),
    "short.py": (False, [1]),
    "constants.py": (True, []),
    "lonely.py": (False, [1]),
}
UNITTEST = """import unittest, multiprocessing, os, subprocess, sys
import calc, constants, imported, short


class Tests(unittest.TestCase):
    def test_a(self):
        {}

    def test_b(self):
        {}
"""


@pytest.mark.parametrize(
    "command",
    [
        PYTEST,
        f"{PYTEST} -n2",
        f"{PYTEST} --cov=.",
        f"{PYTEST} --cov=. --cov-branch --cov-context=test -n2",
        f"{sys.executable} -m unittest",
        f"true && {PYTEST}",
    ],
    ids=["pytest", "xdist", "pytest-cov", "pytest-cov with branches", "unittest", "inside a chain"],
)
def test_python_lines_count_only_if_a_passing_test_ran_them(project, command):
    root = project(PYTHON | {"test_it.py": UNITTEST.format("calc.add(1)", "imported.unused(); self.fail()")})
    result = run_changed(root, command)
    assert result.summary() == "1 passed, 1 failed", result.output
    # The project's own tool reports no line twice, so what a failing test ran first is in doubt.
    expected = PYTHON_TOLD | {"imported.py": (False, [1, 5])}
    if "--cov" in command:
        del expected["imported.py"]
    assert told(result) == expected


@pytest.mark.parametrize(
    "call",
    [
        "subprocess.run([sys.executable, '-c', 'import calc; calc.add(1)'], check=True)",
        "with multiprocessing.get_context('fork').Pool(2) as pool: pool.map(calc.add, [1])",
        "with multiprocessing.get_context('spawn').Pool(1) as pool: pool.map(calc.add, [1])",
        "import threading; one = threading.Thread(target=calc.add, args=[1]); one.start(); one.join()",
    ],
    ids=["subprocess", "fork", "spawn", "thread"],
)
@pytest.mark.parametrize("passes", [True, False])
def test_what_a_test_starts_counts_as_that_test(project, call, passes):
    test = UNITTEST.format(f"{call}\n        assert {passes}", "pass")
    result = run_changed(project(PYTHON | {"test_it.py": test}), PYTEST)
    assert told(result) == PYTHON_TOLD | ({} if passes else {"calc.py": (False, [3, 4])})


def test_a_python_that_cannot_be_watched_leaves_coverage_unknown(project):
    call = "subprocess.run([sys.executable, '-c', 'import calc; calc.add(1)'], env={}, check=True)"
    result = run_changed(project(PYTHON | {"test_it.py": UNITTEST.format(call, "pass")}), PYTEST)
    assert result.ok and told(result) == {"constants.py": (True, [])}


def test_a_project_without_coverage_is_measured_and_sees_nothing_of_it(project):
    check = "import importlib.util as u; assert not u.find_spec('coverage') and os.environ['OWN']"
    root = project(PYTHON | {"test_it.py": UNITTEST.format("calc.add(1)", check)})
    venv.create(root / ".venv", symlinks=True)
    [packages] = root.glob(".venv/lib/*/site-packages")
    (packages / "sitecustomize.py").write_text("import os\nos.environ['OWN'] = '1'\n")
    present = sorted(root.rglob("*"))
    result = run_changed(root, "python -m unittest")
    assert result.ok and told(result) == PYTHON_TOLD, result.output
    assert sorted(root.rglob("*")) == present


def test_the_projects_own_coverage_floor_is_judged_as_without_us(project):
    root = project(PYTHON | {"test_it.py": UNITTEST.format("calc.add(1)", "pass")})
    result = run_changed(root, f"{PYTEST} --cov=calc --cov-fail-under=80")
    assert not result.ok and "Total coverage: 75.00%" in result.output
    assert told(result) == {"calc.py": (True, [3]), "lonely.py": (False, [1])}


ADD = "function add(a%s) {\n  if (a < 0) {\n    return -77;\n  }\n  return a + 77;\n}\n"
JAVASCRIPT_TOLD = {
    "calc": (True, [3]),
    "imported": (False, [1]),
    "constants": (True, []),
    "lonely": (False, [1]),
}


def javascript(suffix, head, *, as_module=True):
    sources = {
        "calc": "export " + ADD % (": number" if suffix == "ts" else ""),
        "imported": "export const unused = () => 77;\n",
        "constants": "export const LIMIT = 77;\n",
        "lonely": "export const LIMIT = 77;\n",
    }
    imports = 'import { add } from "./calc.js";\nimport "./imported.js";\nimport "./constants.js";\n'
    if not as_module:
        sources = {name: text.replace("export const ", "exports.") for name, text in sources.items()}
        sources["calc"] = ADD % "" + "exports.add = add;\n"
        imports = (
            'const { add } = require("./calc.js");\nrequire("./imported.js");\nrequire("./constants.js");\n'
        )
    sources["calc.test"] = f'{head}\n{imports}it("adds", () => {{ add(1); }});\n'
    files = {f"src/{name}.{suffix}": text for name, text in sources.items()}
    return files | {"package.json": json.dumps({"type": "module" if as_module else "commonjs"})}


NODE = '// @ts-ignore\nimport { it } from "node:test";'
TSCONFIG = {"compilerOptions": {"outDir": "lib", "sourceMap": True, "module": "nodenext", "types": []}}
COMPILED = "tsc && node --test lib/calc.test.js"


@pytest.mark.parametrize(
    ("command", "suffix", "head"),
    [
        pytest.param("node --test", "js", NODE, marks=needs("node")),
        pytest.param(COMPILED, "ts", NODE, marks=needs("node", "tsc")),
        pytest.param("tsx --test src/calc.test.ts", "ts", NODE, marks=needs("tsx")),
        pytest.param("mocha src/calc.test.js", "js", "", marks=needs("mocha")),
        pytest.param("jest", "js", "", marks=needs("jest")),
        pytest.param("vitest --globals", "ts", "", marks=needs("vitest")),
    ],
)
def test_javascript_and_typescript_lines_are_told(project, command, suffix, head):
    files = javascript(suffix, head, as_module=command != "jest") | {"tsconfig.json": json.dumps(TSCONFIG)}
    root = project(files)
    if "vitest" in command:
        link_packages(root)
    result = run_changed(root, command)
    assert result.ok, result.output
    assert told(result) == {f"src/{name}.{suffix}": each for name, each in JAVASCRIPT_TOLD.items()}


def link_packages(root):
    provider = Path(shutil.which("vitest")).parents[1] / "@vitest"
    if not (provider / "coverage-v8").exists():
        pytest.skip("needs @vitest/coverage-v8")
    (root / "node_modules").mkdir()
    (root / "node_modules/@vitest").symlink_to(provider)


@needs("node", "tsc")
def test_output_that_was_compiled_before_the_change_does_not_vouch_for_it(project):
    files = javascript("ts", NODE) | {"tsconfig.json": json.dumps(TSCONFIG)}
    assert run_changed(project(files), COMPILED).coverage["src/calc.ts"].ran
    root = project({"src/calc.ts": files["src/calc.ts"] + "\n"})
    assert not run_changed(root, "node --test lib/calc.test.js").coverage["src/calc.ts"].ran


@pytest.mark.parametrize("is_on", [False, True])
@pytest.mark.parametrize("runner", [pytest.param(name, marks=needs(name)) for name in ("jest", "vitest")])
def test_a_javascript_floor_counts_only_where_the_project_turns_it_on(project, runner, is_on):
    jest = {"collectCoverage": is_on, "coverageThreshold": {"global": {"lines": 100}}}
    vitest = (
        f"{{ globals: true, coverage: {{ enabled: {json.dumps(is_on)}, thresholds: {{ lines: 100 }} }} }}"
    )
    settings = {
        "jest.config.json": json.dumps(jest),
        "vitest.config.js": f"export default {{ test: {vitest} }}",
    }
    root = project(javascript("js", "", as_module=runner == "vitest") | settings)
    if runner == "vitest":
        link_packages(root)
    result = run_changed(root, runner)
    assert result.ok != is_on and told(result)["src/imported.js"] == (False, [1]), result.output


GO = {
    "go.mod": "module example.test/shop\n\ngo 1.18\n",
    "calc/calc.go": "package calc\n\nfunc Add(a int) int {\n"
    "\tif a < 0 {\n\t\treturn -77\n\t}\n\treturn a + 77\n}\n",
    "calc/unused.go": "package calc\n\nfunc Unused() int { return 77 }\n",
    "calc/constants.go": "package calc\n\nconst Limit = 77\n",
    "shop_test.go": 'package shop\n\nimport (\n\t"testing"\n\n\t"example.test/shop/calc"\n)\n\n'
    "func TestAdd(t *testing.T) { calc.Add(1) }\n",
}


@needs("go")
def test_go_lines_are_told_across_packages(project):
    lonely = {"other/lonely.go": "package other\n\nfunc Lonely() int {\n\treturn 77\n}\n"}
    assert told(run_changed(project(GO | lonely), "go test ./...")) == {
        "calc/calc.go": (True, [5]),
        "calc/unused.go": (False, [3]),
        "calc/constants.go": (True, []),
        "other/lonely.go": (False, [4]),
    }


@needs("go")
def test_a_go_package_that_acts_on_import_breaks_no_other_packages_tests(project):
    lonely = {"other/lonely.go": "package other\n\nfunc init() {\n\tpanic(77)\n}\n"}
    assert run_changed(project(GO | lonely), "go test ./...").ok


@needs("go")
def test_lines_that_a_failing_go_test_may_have_run_do_not_count(project):
    failing = {"shop_test.go": GO["shop_test.go"].replace("Add(1)", "Add(1); t.Fail()")}
    assert told(run_changed(project(GO | failing), "go test ./...")) == {"calc/unused.go": (False, [3])}


FUNCTION = "def f(a):\n    if a:\n        a += 1\n        a += 2\n    return a\n"
TYPED = "export function f(a: number) {\n  return a;\n}\n"


@pytest.mark.parametrize(
    ("path", "before", "old", "new", "lines"),
    [
        ("a.py", FUNCTION, "        a += 2\n", "", [3]),
        ("a.py", FUNCTION, "        a += 2\n", "    a += 2\n", [4]),
        ("a.py", FUNCTION, "f(a)", "f(a, b=1)", [2]),
        ("a.py", FUNCTION, "def f", "@cache\ndef f", [1, 3]),
        ("a.py", FUNCTION, "    return", "    else:\n        a = 0\n    return", [6]),
        ("a.py", FUNCTION, "f(a)", "f(a: int) -> int", [0]),
        ("a.py", f"X = 1\n{FUNCTION}", FUNCTION, "", [0]),
        ("a.py", FUNCTION, "    if a:", '    """Adds."""\n    if a:  # only then', []),
        ("a.ts", TYPED, "a: number)", "a: string): string", []),
        ("a.ts", TYPED, "export", 'import type { B } from "b";\nexport interface A { b: B }\nexport', []),
        ("a.ts", TYPED, "a: number", "a: number, b = 1", [2]),
    ],
)
def test_what_must_run_for_a_change_to_have_run(path, before, old, new, lines):
    spots = changed_spots(FileChange(path, before, before.replace(old, new), ""))
    assert sorted({spot.line for spot in spots}) == lines
