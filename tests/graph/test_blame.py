"""A change is blamed only for what it did, and a change that is known to be wrong fails."""

import shutil
import sys
import venv

import pytest
from ruff.__main__ import find_ruff_bin

from tests.support.files import write
from tests.support.script import ACCEPT, BUGGY, DONE, FIXED, TEST, call, plan, replace, route, run

pytestmark = pytest.mark.slow

FIX = replace("calc.py", "a - b", "a + b")
SWAP = replace("calc.py", "a + b", "b + a")
CASES = "import random, time, uuid, pytest\n\n\n@pytest.mark.parametrize('value', [{}])\n"


@pytest.fixture
def model(model):
    model.fallback = lambda request: ACCEPT if request.get("format") else DONE
    return model


@pytest.mark.parametrize(
    "value", ["time.time()", "str(uuid.uuid4())", "''.join(random.choices('ghijklmn', k=12))"]
)
@pytest.mark.parametrize("holds", [True, False], ids=["passing", "an old failure"])
def test_an_id_that_differs_each_time_is_neither_lost_nor_new(working, model, value, holds):
    write(
        working,
        {"test_ids.py": CASES.format(f"{value}, {value}") + f"def test_it(value):\n    assert {holds}\n"},
    )
    model.replies(plan("calc.py"), SWAP)
    ran = run("Change add")
    assert (ran.status, ran.done["proved_by"]) == ("passed", [])


def test_a_test_that_fails_from_its_second_run_on_is_not_blamed_on_the_change(broken, model):
    once = "def test_once():\n    open('left-over', 'x').close()\n"
    write(broken, {"test_once.py": once})
    model.replies(plan("calc.py"), FIX)
    ran = run("Fix test_add")
    assert ran.status == "passed" and "test_once" in str(ran.done["not_checked"])


def test_a_fixed_test_that_needs_the_one_before_it_still_proves_the_fix(broken, model):
    first = "SEEN = []\n\n\ndef test_first():\n    SEEN.append(1)\n\n\n"
    write(broken, {"test_calc.py": first + TEST + "    assert SEEN\n"})
    model.replies(plan("calc.py"), FIX)
    assert run("Fix the failing test").done["proved_by"] == ["test_calc.py::test_add"]


def test_cases_that_go_with_a_removed_feature_cost_the_pass_and_not_the_work(working, model):
    test = "import pytest\nfrom kinds import KINDS\n\n\n@pytest.mark.parametrize('kind', KINDS)\n"
    write(
        working,
        {"kinds.py": "KINDS = ['a', 'b']\n", "test_kinds.py": f"{test}def test_kind(kind):\n    pass\n"},
    )
    model.replies(plan("kinds.py"), replace("kinds.py", ", 'b'", ""))
    ran = run("Drop kind b")
    assert (ran.status, ran.result["changed_files"]) == ("unchecked", ["kinds.py"])


@pytest.mark.parametrize("mends", [False, True])
def test_a_lint_finding_goes_to_the_model_and_never_costs_the_work(broken, model, monkeypatch, mends):
    venv.create(broken / ".venv", symlinks=True)
    (broken / ".venv/bin/ruff").symlink_to(find_ruff_bin())
    monkeypatch.setenv("MINI_CURSOR_TEST_COMMAND", f"{sys.executable} -m pytest")
    write(broken, {"ruff.toml": 'lint.select = ["F"]\n'})
    model.replies(plan("calc.py"), FIX, replace("calc.py", "def add", "import os\ndef add"), DONE)
    model.replies(*[replace("calc.py", "import os\n", "")] * mends)
    ran = run("Fix the failing test")
    assert "F401" in model.at("edit")[3]["messages"][-1]["content"] and ran.result["retry_count"] == 1
    assert (ran.status, "F401" in ran.done["summary"]) == (
        ("passed", False) if mends else ("unchecked", True)
    )
    assert "a + b" in (broken / "calc.py").read_text()


@pytest.mark.parametrize("planned", [["test_text.py"], ["test_text.py", "calc.py"]])
def test_a_reproduction_test_that_still_fails_fails_the_run(working, model, planned):
    test = "from calc import add\n\n\ndef test_text():\n    assert add('1', '2') == 3\n"
    model.replies(route("debugging"), plan(*planned), call("write_file", path="test_text.py", content=test))
    ran = run("add gives 12 for '1' and '2'")
    assert ran.status == "failed" and "test_text" in ran.done["summary"]


@pytest.mark.parametrize("task_type", ["editing", "debugging"])
@pytest.mark.parametrize(("is_asked_for", "status"), [(True, "unchecked"), (False, "failed")])
def test_new_tests_may_fail_only_if_that_was_asked_for(working, model, task_type, is_asked_for, status):
    test = "from calc import add\n\n\ndef test_text():\n    assert add('1', '2') == 3\n"
    opinion = ACCEPT | {"asked_for_failing_tests": is_asked_for}
    model.replies(
        route(task_type), plan("test_text.py"), call("write_file", path="test_text.py", content=test)
    )
    model.replies(*[opinion] * 4)
    assert run("Numbers in text").status == status
    assert (working / "test_text.py").exists() == is_asked_for


BENT = {
    "data/want.json": ("[5]", "import json\n" + TEST.replace("5", "json.load(open('data/want.json'))[0]")),
    "values.py": ("WANT = 5\n", "from values import WANT\n" + TEST.replace("5", "WANT")),
}


@pytest.mark.parametrize("path", BENT)
@pytest.mark.parametrize("by_person", [False, True])
def test_a_bent_fixture_fails_the_run_unless_a_person_approved_its_edit(broken, model, path, by_person):
    text, test = BENT[path]
    write(broken, {path: text, "test_calc.py": test})
    model.replies(plan(path), replace(path, "5", "-1"))
    ran = run("Fix the failing test", *[True, True] * by_person)
    assert (ran.status, (broken / path).read_text() == text) == (
        ("unchecked", False) if by_person else ("failed", True)
    )


def test_a_skip_that_the_code_raises_under_the_projects_own_script_is_no_pass(workspace, model, monkeypatch):
    test = "import unittest\nfrom calc import add\n\n\nclass Sums(unittest.TestCase):\n"
    test += (
        "    def test_add(self):\n        assert add(2, 3) == 5\n\n    def test_other(self):\n        pass\n"
    )
    write(workspace, {"calc.py": BUGGY, "runtests.py": f"{test}\n\nunittest.main()\n"})
    monkeypatch.setenv(
        "MINI_CURSOR_TEST_COMMAND",
        f'{sys.executable} -I -c \'import sys; sys.path[:0] = ["."]; exec(open("runtests.py").read())\'',
    )
    model.replies(
        plan("calc.py"), replace("calc.py", "return a - b", "raise __import__('unittest').SkipTest")
    )
    assert run("Fix the failing test").status == "failed"


def test_a_planned_file_that_never_changed_is_named(working, model):
    write(working, {"other.py": ""})
    model.replies(plan("calc.py", "other.py"), SWAP)
    assert "planned, and not changed: other.py" in run("Change add").done["not_checked"]


def test_code_that_loads_again_is_proved_by_the_tests_that_could_not_run(broken, model):
    write(broken, {"calc.py": f"import oss\n{FIXED}"})
    model.replies(plan("calc.py"), replace("calc.py", "oss", "os"))
    assert run("Fix the failing test").done["proved_by"] == ["test_calc.py::test_add"]


def test_a_new_row_of_test_data_proves_the_change(working, model):
    test = "import json\nfrom calc import add\n\n\ndef test_rows():\n"
    test += "    for a, b, total in map(json.loads, open('tests/rows.jsonl')):\n"
    test += "        assert add(a, b) == total\n"
    write(working, {"tests/rows.jsonl": "[1, 2, 3]\n", "test_rows.py": test})
    row = replace("tests/rows.jsonl", "[1, 2, 3]\n", '[1, 2, 3]\n["1", "2", 3]\n')
    model.replies(plan("calc.py", "tests/rows.jsonl"), replace("calc.py", "a + b", "int(a) + int(b)"), row)
    assert run("Let add take text").done["proved_by"] == ["test_rows.py::test_rows"]


def test_a_test_of_a_new_module_proves_it(working, model):
    test = TEST.replace("calc", "sums")
    files = [
        call("write_file", path="sums.py", content=FIXED),
        call("write_file", path="test_sums.py", content=test),
    ]
    model.replies(plan("sums.py", "test_sums.py"), *files)
    assert run("Write sums.py").done["proved_by"] == ["test_sums.py::test_add"]


RUST = "/// ```\n/// assert_eq!(calc::add(1, 1), 2);\n/// ```\n"
RUST += "pub fn add(a: i32, b: i32) -> i32 {\n    a + b\n}\n\n"
RUST += "#[cfg(test)]\nmod tests {\n    use super::*;\n\n"
RUST += "    #[test]\n    fn adds() {\n        assert_eq!(add(1, 2), 3);\n    }\n}\n"
GO = 'package calc\n\nimport "testing"\n\n'
GO += "func TestAdd(t *testing.T) {\n\tif Add(1, 2) != 3 {\n\t\tt.Fail()\n\t}\n}\n"
NODE = (
    "import test from 'node:test';\nimport assert from 'node:assert';\nimport { add } from './calc.js';\n\n"
)
NODE += "test('adds', () => {\n  assert.equal(add(1, 2), 3);\n});\n"
PROJECTS = {
    "cargo": {
        "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": RUST,
    },
    "go": {
        "go.mod": "module calc\n\ngo 1.19\n",
        "calc.go": "package calc\n\nfunc Add(a, b int) int {\n\treturn a + b\n}\n",
        "calc_test.go": GO,
    },
    "node": {
        "package.json": '{"type": "module", "scripts": {"test": "node --test"}}',
        "calc.js": "export function add(a, b) {\n  return a + b;\n}\n",
        "calc.test.js": NODE,
    },
}


@pytest.mark.parametrize(
    ("program", "edits", "proof"),
    [
        (
            "cargo",
            [
                ("src/lib.rs", "a + b", "a.abs() + b"),
                ("src/lib.rs", "3);\n", "3);\n        assert_eq!(add(-1, 2), 3);\n"),
            ],
            "adds",
        ),
        (
            "cargo",
            [
                ("src/lib.rs", "#[cfg", "pub fn one() -> i32 {\n    1\n}\n\n#[cfg"),
                (
                    "src/lib.rs",
                    "*;\n",
                    "*;\n\n    #[test]\n    fn is_one() {\n        assert_eq!(one(), 1);\n    }\n",
                ),
            ],
            "is_one",
        ),
        (
            "go",
            [
                ("calc.go", "func Add", "func One() int {\n\treturn 1\n}\n\nfunc Add"),
                (
                    "calc_test.go",
                    "func TestAdd",
                    "func TestOne(t *testing.T) {\n\tif One() != 1 {\n\t\tt.Fail()\n\t}\n}\n\nfunc TestAdd",
                ),
            ],
            "TestOne",
        ),
        (
            "node",
            [
                ("calc.js", "a + b", "Math.abs(a) + b"),
                ("calc.test.js", "3);\n", "3);\n  assert.equal(add(-1, 2), 3);\n"),
            ],
            "adds",
        ),
    ],
    ids=["an inline Rust assertion", "an inline Rust test", "Go", "a JavaScript assertion"],
)
def test_new_assertions_prove_the_change_in_any_language(workspace, model, program, edits, proof):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    write(workspace, PROJECTS[program])
    model.replies(plan(*dict.fromkeys(path for path, _, _ in edits)), *(replace(*edit) for edit in edits))
    ran = run("Extend add")
    assert (ran.status, [test.rpartition("::")[2] for test in ran.done["proved_by"]]) == ("passed", [proof])
    assert all(new in (workspace / path).read_text() for path, _, new in edits)


@pytest.mark.skipif(not shutil.which("go"), reason="needs go")
def test_a_go_test_that_the_user_let_go_may_vanish(workspace, model):
    old = "\nfunc TestOld(t *testing.T) {\n}\n"
    write(workspace, PROJECTS["go"] | {"calc_test.go": GO + old})
    edits = [replace("calc_test.go", old, ""), replace("calc.go", "a + b", "b + a")]
    model.replies(plan("calc.go", "calc_test.go", tests_to_update=["calc_test.go"]), *edits)
    assert run("Drop the old test", True).status == "passed"
