"""`passed` needs passing tests that ran the changed code of every changed source file."""

import json
import shutil

import pytest

from tests.support.files import write
from tests.support.script import ACCEPT, DONE, FIXED, TEST, call, plan, replace, run

pytestmark = pytest.mark.slow

FIX = replace("calc.py", "a - b", "a + b")
SWAP = replace("calc.py", "a + b", "b + a")


@pytest.fixture
def model(model):
    model.fallback = lambda request: ACCEPT if request.get("format") else DONE
    return model


def test_a_broken_file_that_no_test_imports_is_named_beside_a_proved_fix(broken, model):
    write(broken, {"lonely.py": "def f():\n    return 1\n"})
    model.replies(plan("calc.py", "lonely.py"), FIX, replace("lonely.py", "1", "1 / 0"))
    ran = run("Fix the failing test")
    assert ran.status == "unchecked"
    assert ran.done["summary"] == "Changed, but no passing test ran the changed code of lonely.py."


def test_a_test_that_starts_a_subprocess_vouches_for_no_other_file(working, model):
    test = "import subprocess, sys\n\n\ndef test_it():\n    subprocess.run([sys.executable, '-c', ''])\n"
    write(working, {"lonely.py": "x = 1\n", "test_tool.py": test})
    model.replies(plan("lonely.py"), replace("lonely.py", "1", "1 / 0"))
    ran = run("Change the number")
    assert ran.status == "unchecked" and "lonely.py" in ran.done["summary"]


def test_changed_lines_that_no_test_ran_are_listed_as_not_checked(working, model):
    guard = "    if a is None:\n        b = 0\n        return b\n    return b + a"
    model.replies(plan("calc.py"), replace("calc.py", "    return a + b", guard))
    ran = run("Allow None")
    assert (ran.status, ran.done["not_checked"]) == ("passed", ["calc.py:4-5, which no passing test ran"])


@pytest.mark.parametrize(
    "edit",
    [
        replace("README.md", "1", "2"),
        replace("docs/conf.py", "1", "2"),
        replace("lonely.py", "x = 1", "x = 1  # one"),
        call("delete_file", path="lonely.py"),
    ],
    ids=["docs", "config", "comment", "deleted file"],
)
def test_what_has_no_code_to_run_costs_covered_code_nothing(working, model, edit):
    write(working, {"README.md": "1\n", "docs/conf.py": "x = 1\n", "lonely.py": "x = 1\n"})
    model.replies(plan("calc.py", "README.md", "docs/conf.py", "lonely.py"), SWAP, edit)
    ran = run("Change add")
    assert (ran.status, len(ran.result["changed_files"])) == ("passed", 2)


def test_a_data_file_that_only_a_failing_test_reads_is_unchecked(workspace, model):
    test = f"{TEST}\n\ndef test_rates():\n    assert not open('rates.json').read()\n"
    write(workspace, {"calc.py": FIXED, "test_calc.py": test, "rates.json": "[1]\n"})
    model.replies(plan("rates.json"), replace("rates.json", "1", "2"))
    assert "rates.json" in run("Change the number").done["summary"]


JAVASCRIPT = {
    "package.json": json.dumps({"scripts": {"test": "node --test"}}),
    "calc.js": "exports.add = (a, b) => a - b;\n",
    "lonely.js": "exports.one = () => 1;\n",
    "calc.test.js": 'require("node:test")("adds", () =>\n'
    '  require("assert").equal(require("./calc").add(2, 3), 5));\n',
}
RUST = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "pub mod calc;\npub mod lonely;\npub mod parts;\n",
    "src/calc.rs": "pub fn add(a: i32, b: i32) -> i32 {\n    a - b + crate::parts::zero()\n}\n",
    "src/parts.rs": "pub fn zero() -> i32 {\n    0\n}\n",
    "src/lonely.rs": "pub fn one() -> i32 {\n    1\n}\n",
    "tests/calc.rs": "#[test]\nfn adds() {\n    assert_eq!(shop::calc::add(2, 3), 5);\n}\n",
}


@pytest.mark.parametrize(
    ("program", "files", "calc", "other", "old", "status"),
    [
        ("node", JAVASCRIPT, "calc.js", "lonely.js", "1", "unchecked"),
        ("cargo", RUST, "src/calc.rs", "src/lonely.rs", "1", "unchecked"),
        ("cargo", RUST, "src/calc.rs", "src/parts.rs", "0", "passed"),
    ],
    ids=["JavaScript", "Rust", "Rust that the proved code calls"],
)
def test_a_proving_test_vouches_only_for_the_files_that_it_leads_to(
    workspace, model, program, files, calc, other, old, status
):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    write(workspace, files)
    model.replies(plan(calc, other), replace(calc, "a - b", "a + b"), replace(other, old, f"{old} * 2"))
    ran = run("Fix the failing test")
    assert ran.status == status, ran.done["summary"]
    assert (other in ran.done["summary"]) == (status == "unchecked") and f" {calc}" not in ran.done["summary"]
