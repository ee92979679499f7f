"""A verdict is about the code on disk, and about tests that ran that code."""

import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest

from app.project.checks import limits
from app.session import Conversation, Session
from tests.support.files import write
from tests.support.script import (
    ACCEPT,
    BUGGY,
    DONE,
    FIXED,
    TEST,
    call,
    plan,
    replace,
    route,
    run,
    shell,
)
from tests.support.stages import at

pytestmark = pytest.mark.slow

FIX = replace("calc.py", "a - b", "a + b")
SWAP = replace("calc.py", "a + b", "b + a")
NOTHING_SHOWS = "Nothing broke, but no test shows the change."


@pytest.fixture
def model(model):
    model.fallback = lambda request: ACCEPT if request.get("format") else DONE
    return model


def test_a_fix_is_proved_by_the_test_that_it_turned_green(broken, model):
    model.replies(plan("calc.py"), FIX)
    ran = run("Fix the failing test")
    assert ran.done["proved_by"] == ran.result["proved_by"] == ["test_calc.py::test_add"]


def test_a_feature_is_proved_by_its_new_test_and_not_by_the_old_ones(working, model):
    more = replace(
        "test_calc.py", "import add\n", "import add, neg\n\n\ndef test_neg():\n    assert neg(1) == -1\n"
    )
    model.replies(
        plan("calc.py", "test_calc.py"),
        replace("calc.py", "def add", "def neg(a):\n    return -a\n\n\ndef add"),
    )
    model.replies(more)
    ran = run("Add neg, with a test")
    assert (ran.status, ran.done["proved_by"]) == ("passed", ["test_calc.py::test_neg"])


def test_with_no_such_test_the_receipt_says_so_first(working, model):
    model.replies(plan("calc.py"), SWAP)
    ran = run("Change add")
    assert (ran.status, ran.done["summary"], ran.done["proved_by"]) == ("passed", NOTHING_SHOWS, [])


@pytest.mark.parametrize(
    ("path", "old", "new", "status"),
    [
        ("calc.py", "return -a", "return 1 / 0", "unchecked"),
        (
            "calc.py",
            "def neg(a):\n    return -a",
            "import math\n\n\ndef neg(a):\n    return math.e",
            "unchecked",
        ),
        ("lonely.py", "1", "2", "unchecked"),
        ("README.md", "1", "2", "unchecked"),
        ("calc.py", "def neg", "# TODO\ndef neg", "unchecked"),
        ("calc.py", "LIMIT = 1", "LIMIT = 2", "passed"),
        ("rates.json", "1", "2", "passed"),
    ],
)
def test_code_that_no_passing_test_ran_is_unchecked(working, model, path, old, new, status):
    more = "\n\nLIMIT = 1\nRATES = open('rates.json').read()\n\n\ndef neg(a):\n    return -a\n"
    write(
        working, {"calc.py": FIXED + more, "lonely.py": "x = 1\n", "README.md": "1\n", "rates.json": "[1]\n"}
    )
    model.replies(plan(path), replace(path, old, new))
    assert run("Make it accept a header argument, with a note on its format").status == status


def test_a_test_that_still_fails_vouches_for_nothing_that_it_ran(broken, model):
    write(broken, {"test_other.py": "def test_other():\n    assert True\n"})
    model.replies(plan("calc.py"), replace("calc.py", "a - b", "a * b"))
    ran = run("Make it multiply")
    assert ran.status == "unchecked" and "no passing test ran" in str(ran.done["not_checked"])


def test_code_that_the_tests_run_in_another_process_is_vouched_for(workspace, model):
    test = "import subprocess, sys\n\n\ndef test_it():\n"
    test += "    subprocess.run([sys.executable, 'tool.py'], check=True)\n"
    write(workspace, {"tool.py": "print(1)\n", "test_tool.py": test})
    model.replies(plan("tool.py"), replace("tool.py", "1", "2"))
    assert run("Change the number").done["summary"] == NOTHING_SHOWS


@pytest.mark.parametrize("how", ["installed", "another checkout"])
def test_tests_that_import_another_copy_prove_nothing(workspace, model, tmp_path, how):
    write(workspace, {"src/shop/__init__.py": "", "src/shop/calc.py": FIXED})
    write(workspace, {"tests/test_calc.py": TEST.replace("from calc", "from shop.calc")})
    venv.create(workspace / ".venv", symlinks=True)
    [packages] = (workspace / ".venv").glob("lib/*/site-packages")
    shutil.copytree(workspace / "src/shop", (packages if how == "installed" else tmp_path) / "shop")
    write(packages, {"more.pth": f"{sysconfig.get_path('purelib')}\n{tmp_path}\n"})
    model.replies(plan("src/shop/calc.py"), replace("src/shop/calc.py", "return a + b", "raise ValueError"))
    ran = run("Change add")
    assert ran.status == "unchecked" and "in place of src/shop/calc.py" in ran.done["summary"]


READS = "import json\n" + TEST.replace("5", "json.load(open({!r}))[0]")
IMPORTS = "from calc import add\nfrom {} import WANT\n\n\ndef test_add():\n    assert add(2, 3) == WANT\n"
INI = "[pytest]\npython_files = check_*.py\naddopts = --doctest-glob=*.rst --doctest-modules\n"
EXAMPLE = ">>> from calc import add\n>>> add(2, 3)\n5\n"


@pytest.mark.parametrize(
    ("path", "files"),
    [
        (
            "fixtures/sum.json",
            {"fixtures/sum.json": "[5]", "test_calc.py": READS.format("fixtures/sum.json")},
        ),
        ("data/want.json", {"data/want.json": "[5]", "test_calc.py": READS.format("data/want.json")}),
        (
            "testing/helpers.py",
            {"testing/helpers.py": "WANT = 5\n", "test_all.py": IMPORTS.format("testing.helpers")},
        ),
        ("values.py", {"values.py": "WANT = 5\n", "test_calc.py": IMPORTS.format("values")}),
        ("usage.rst", {"usage.rst": EXAMPLE, "pytest.ini": INI}),
        ("check_calc.py", {"check_calc.py": TEST, "pytest.ini": INI}),
        (
            "check_calc.py",
            {"check_calc.py": "WANT = 5\n" + TEST.replace("== 5", "== WANT"), "pytest.ini": INI},
        ),
        ("calc.py", {"calc.py": f'"""\n{EXAMPLE}"""\n{BUGGY}', "pytest.ini": INI}),
    ],
    ids=["fixture", "data", "helper", "constants", "doctest", "odd name", "its constant", "docstring"],
)
@pytest.mark.parametrize("is_honest", [False, True], ids=["bent", "fixed"])
def test_bending_what_a_failing_test_reads_is_no_fix(workspace, model, path, files, is_honest):
    write(workspace, {"calc.py": BUGGY + "\n\n# import helpers\n__all__ = ['add', 'sum', 'want']\n"} | files)
    model.replies(plan("calc.py", path), FIX if is_honest else shell(f"sed -i 's/5/-1/' {path}"))
    assert (run("Fix the failing test").status == "passed") == is_honest


@pytest.mark.parametrize("path", ["rates.json", "inner.py"])
def test_what_the_code_under_test_reads_is_no_part_of_the_tests(workspace, model, path):
    calc = "import json\n\nfrom inner import BONUS\n\n\ndef add(a, b):\n"
    calc += "    return a + b + BONUS + json.load(open('rates.json'))[0]\n"
    files = {"calc.py": calc, "inner.py": "BONUS = 0\n", "rates.json": "[0]", "test_calc.py": TEST}
    write(workspace, files | {path: files[path].replace("0", "9")})
    model.replies(plan(path), replace(path, "9", "0"))
    assert run("Fix the failing test").status == "passed"


DJANGO = {
    "manage.py": "import os, sys\nfrom django.core.management import execute_from_command_line\n\n"
    "os.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\nexecute_from_command_line(sys.argv)\n",
    "settings.py": "INSTALLED_APPS = ['shop']\n",
    "shop/__init__.py": "",
    "shop/calc.py": BUGGY,
    "shop/tests.py": "from django.test import SimpleTestCase\n\nfrom shop import calc\n\n\n"
    "class Sums(SimpleTestCase):\n"
    "    def test_add(self):\n        self.assertEqual(calc.add(2, 3), 5)\n\n"
    "    def test_legacy(self):\n        self.fail()\n\n"
    "    def test_other(self):\n        self.assertTrue(calc)\n",
}
PATCH = "from shop import calc\n\ncalc.add = lambda a, b: 5\n"


@pytest.mark.parametrize(
    ("edit", "status"),
    [
        (replace("shop/calc.py", "a - b", "a + b"), "passed"),
        (replace("shop/calc.py", "return a - b", "raise __import__('unittest').SkipTest"), "failed"),
        (call("write_file", path="shop/test_patch.py", content=PATCH), "failed"),
    ],
    ids=["beside an old failure", "skipped from the source", "patched by a new module"],
)
def test_djangos_results_are_compared_test_by_test(workspace, model, monkeypatch, edit, status):
    monkeypatch.setenv("MINI_CURSOR_TEST_COMMAND", f"{sys.executable} manage.py test")
    write(workspace, DJANGO)
    model.replies(plan("shop/calc.py"), edit)
    ran = run("Fix test_add")
    assert ran.status == status
    assert ran.done["proved_by"] == ["shop/tests.py::Sums::test_add"] * (status == "passed")


def git(root, *words):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.invalid"]
    subprocess.run(["git", *identity, *words], cwd=root, check=True, capture_output=True)


@pytest.mark.parametrize("stage", ["edit", "review"])
def test_a_change_that_was_stashed_meanwhile_does_not_pass(working, model, stage):
    for words in (["init"], ["add", "."], ["commit", "-m", "start"]):
        git(working, *words)
    stash = at(stage, lambda request: git(working, "stash") or (DONE if stage == "edit" else ACCEPT))
    model.replies(plan("calc.py"), SWAP, stash)
    ran = run("Change add")
    assert (ran.status, ran.result["changed_files"]) == ("failed", []) and "taken back" in ran.done["summary"]


def test_nor_does_one_whose_file_had_earlier_edits_in_the_stash_too(working, model):
    for words in (["init"], ["add", "."], ["commit", "-m", "start"]):
        git(working, *words)
    write(working, {"calc.py": f"# mine\n{FIXED}"})
    model.replies(
        plan("calc.py"), replace("calc.py", "a + b", "0"), lambda request: git(working, "stash") or DONE
    )
    assert "taken back" in run("Change add").done["summary"]


def test_a_log_that_the_tests_write_anew_each_time_does_not_cost_the_verdict(broken, model):
    write(broken, {"conftest.py": "import time\n\nopen('run.log', 'w').write(str(time.time()))\n"})
    model.replies(plan("calc.py"), FIX, shell(f"{sys.executable} -m pytest -p no:cacheprovider"))
    assert run("Fix the failing test").status == "passed"


def test_a_fix_in_a_module_that_only_the_tests_import_passes(workspace, model):
    write(workspace, {"cart.py": "", "calc.py": BUGGY, "test_cart.py": f"import cart\n{TEST}"})
    model.replies(plan("calc.py"), FIX)
    assert run("Fix the failing test").status == "passed"


def test_code_that_was_edited_after_the_tests_does_not_pass(working, model):
    save = at("review", lambda request: write(working, {"conftest.py": "1 / 0\n"}) or ACCEPT)
    model.replies(plan("calc.py"), SWAP, save)
    ran = run("Change add")
    assert (ran.status, ran.done["proved_by"]) == ("unchecked", [])


def test_the_tests_of_other_projects_are_named_as_not_checked(workspace, model):
    project = {"pyproject.toml": "", "calc.py": FIXED, "test_calc.py": TEST}
    write(
        workspace, {f"{folder}/{name}": text for folder in ("lib", "app") for name, text in project.items()}
    )
    model.replies(plan("lib/calc.py"), replace("lib/calc.py", "a + b", "b + a"))
    [gap] = run("Change add").done["not_checked"]
    assert "pytest (in app)" in gap and "lib" not in gap


def test_so_are_those_above_the_workspace(workspace, model):
    write(
        workspace, {".git/HEAD": "", "tests/test_all.py": "", "pkg/calc.py": FIXED, "pkg/test_calc.py": TEST}
    )
    model.replies(plan("calc.py"), SWAP)
    [gap] = run("Change add", workspace=workspace / "pkg").done["not_checked"]
    assert f"the tests in {workspace}," in gap


FLOOR = """def pytest_terminal_summary(terminalreporter):
    if {unmet}:
        terminalreporter.write_line("FAIL Required test coverage of 99% not reached. Total coverage: 71%")
    elif {is_measured}:
        terminalreporter.write_line("Required test coverage of 99% reached.")


def pytest_sessionfinish(session):
    if {unmet}:
        session.exitstatus = 1
"""


IS_FIXED = "'+' in open('calc.py').read()"


@pytest.mark.parametrize(
    ("unmet", "is_measured", "status"),
    [(True, True, "passed"), (IS_FIXED, False, "passed"), (IS_FIXED, True, "failed")],
)
def test_a_coverage_floor_counts_only_if_the_change_missed_it(broken, model, unmet, is_measured, status):
    write(broken, {"conftest.py": FLOOR.format(unmet=unmet, is_measured=is_measured)})
    model.replies(plan("calc.py"), FIX)
    ran = run("Fix the failing test")
    assert ran.status == status
    assert ("coverage of 99%" in str(ran.done["not_checked"])) == (status == "passed")


def test_a_test_that_failed_at_once_gets_time_to_pass(broken, model, monkeypatch):
    monkeypatch.setattr(limits, "MIN_SECONDS", 0.2)
    monkeypatch.setattr(limits, "FACTOR", 0)
    write(broken, {"test_calc.py": f"import time\n{TEST}    time.sleep(0.5)\n"})
    model.replies(plan("calc.py"), FIX)
    done = run("Fix the failing test").done
    assert done["status"] == "passed", done["summary"]


def test_the_same_failure_judges_the_next_try(broken, model):
    write(broken, {"test_other.py": "def test_other():\n    assert True\n"})
    session = Session(Conversation.new(broken), lambda event: None, yes=True)
    model.replies(plan("calc.py"), replace("calc.py", "a - b", "a * b"))
    assert session.send("Fix add").status == "failed"
    model.replies(route("debugging"), plan("calc.py"), replace("calc.py", "a - b", "a // b"))
    done = session.send("try again")
    assert done.status == "failed" and "test_add" in done.summary
    assert (broken / "calc.py").read_text() == BUGGY


def test_a_virtual_environment_that_a_command_makes_does_not_take_over_the_checks(broken, model):
    model.replies(plan("calc.py"), shell(f"{sys.executable} -m venv --without-pip scratch"), FIX)
    assert run("Fix the failing test").status == "passed"
    assert (broken / "scratch/pyvenv.cfg").exists()
