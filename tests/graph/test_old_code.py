"""A run on the old code excuses only what failed there, and costs nobody's work."""

import os
import shutil
import signal

import pytest

from app.project.workspace import Workspace, edits, redo, undo
from app.project.workspace.journal import journal_file
from tests.graph.test_waiting import slow_plan
from tests.support.files import write
from tests.support.script import ACCEPT, DONE, FIXED, TEST, call, plan, replace, run, shell

pytestmark = pytest.mark.slow

MUL = "\n\ndef mul(a, b):\n    return a * b\n"
TEST_MUL = "from calc import mul\n\n\ndef test_mul():\n    assert mul(2, 3) == 6\n"
TEST_TWO = "\n\ndef test_two():\n    assert mul(2, 2) == 4\n"
ADD_TEST = call("write_file", path="test_mul.py", content=TEST_MUL)


@pytest.fixture
def model(model):
    model.fallback = lambda request: ACCEPT if request.get("format") else DONE
    return model


@pytest.fixture(params=[plan, slow_plan], ids=["a stopped baseline", "a finished baseline"])
def planning(request):
    return request.param


@pytest.mark.parametrize(("old", "new"), [("def add", "# mine\ndef add"), ("a - b", "a - b  # mine")])
def test_a_save_in_the_changed_file_does_not_excuse_a_broken_test(working, model, planning, old, new):
    save = saving(working, "calc.py", old, new)
    write(working, {"calc.py": FIXED + MUL, "test_mul.py": TEST_MUL})
    model.replies(
        planning("calc.py"), replace("calc.py", "a + b", "a - b"), replace("calc.py", "a * b", "b * a"), save
    )
    ran = run("Tidy calc")
    assert ran.status != "passed" and "test_add" in ran.done["summary"]
    assert "# mine" in (working / "calc.py").read_text()


def saving(root, path, old, new):
    def save(request):
        write(root, {path: (root / path).read_text().replace(old, new)})
        return DONE

    return save


def test_a_save_over_the_fix_is_named_as_the_reason_for_no_proof(working, model, planning):
    write(working, {"calc.py": FIXED + MUL.replace("*", "**")})
    save = saving(working, "calc.py", "a * b", "a * b  # mine")
    model.replies(planning("calc.py", "test_mul.py"), replace("calc.py", "**", "*"), ADD_TEST, save)
    ran = run("mul gives the wrong result", task_type="debugging")
    assert ran.status == "unchecked" and "could not be compared" in ran.done["summary"]


def test_a_save_over_a_bent_fixture_does_not_let_it_pass(broken, model):
    test = "import json\n" + TEST.replace("5", "json.load(open('data/want.json'))[0]")
    write(broken, {"data/want.json": "[5]", "test_calc.py": test})
    changes = [replace("calc.py", "a - b", "-b + a"), replace("data/want.json", "5", "-1")]
    model.replies(plan("calc.py", "data/want.json"), *changes, saving(broken, "data/want.json", "]", ", 0]"))
    ran = run("Tidy calc")
    assert ran.status == "unchecked" and "could not be compared" in ran.done["summary"]


@pytest.fixture
def edited(workspace):
    write(workspace, {"calc.py": FIXED + MUL})
    run = Workspace(workspace, "run")
    run.apply(edits.replace_texts(run, "calc.py", [("a + b", "b + a")]))
    return run


def test_a_save_while_the_old_code_is_in_place_keeps_both_changes(edited):
    with edited.old_code():
        write(edited.root, {"calc.py": f"{FIXED}{MUL}# mine\n"})
    assert edited.read_text("calc.py") == f"{FIXED}{MUL}# mine\n".replace("a + b", "b + a")
    undo(edited.root)
    assert edited.read_text("calc.py") == f"{FIXED}{MUL}# mine\n"


def test_a_save_over_the_same_line_stays_and_the_work_is_set_aside(edited):
    with edited.old_code():
        write(edited.root, {"calc.py": "mine\n"})
    [copy] = journal_file(edited.root).parent.rglob("before/calc.py")
    assert edited.read_text("calc.py") == "mine\n" and "b + a" in copy.read_text()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_kill_while_the_old_code_is_in_place_loses_no_edit(edited):
    if (child := os.fork()) == 0:
        with edited.old_code():
            os.kill(os.getpid(), signal.SIGKILL)
    os.waitpid(child, 0)
    assert undo(edited.root).files == redo(edited.root).files == ["calc.py"]
    assert "b + a" in edited.read_text("calc.py")


def test_a_file_that_the_new_code_spoils_does_not_excuse_it(working, model, planning):
    rate = "\n\ndef rate():\n    return open('rates.txt').read()\n"
    test = "from calc import rate\n\n\ndef test_rate():\n    assert rate() == '5'\n"
    write(working, {"rates.txt": "5", "calc.py": FIXED + rate, "test_rate.py": test})
    model.replies(planning("calc.py"), replace("calc.py", "'rates.txt'", "'rates.txt', 'w+'"))
    assert (run("Tidy calc").status, (working / "rates.txt").read_text()) == ("failed", "5")


def test_a_package_that_a_command_upgrades_does_not_excuse_what_it_breaks(working, model, planning):
    test = "def test_version():\n    assert open('node_modules/dep').read() == '1'\n"
    write(working, {"node_modules/dep": "1", "requirements.txt": "dep==1\n", "test_dep.py": test})
    install = "printf 2 | tee node_modules/dep"
    model.replies(planning("requirements.txt"), replace("requirements.txt", "1", "2"), shell(install))
    ran = run("Upgrade dep")
    assert "test_version" in ran.done["summary"] and "failing before" not in str(ran.done["not_checked"])
    assert ran.result["retry_count"] > 0


def test_a_test_that_the_request_names_must_pass_on_any_route(working, model, planning):
    write(working, {"calc.py": FIXED + MUL.replace("a * b", "None"), "test_mul.py": TEST_MUL + TEST_TWO})
    model.replies(planning("calc.py"), replace("calc.py", "None", "a + b"))
    assert run("Implement mul for test_mul").status == "failed"


@pytest.mark.parametrize(
    ("more", "status"), [("", "unchecked"), (TEST_TWO.replace("two", "new").replace("4", "5"), "failed")]
)
def test_a_failure_in_a_file_that_did_not_load_before_is_no_pass(working, model, more, status):
    write(working, {"test_mul.py": TEST_MUL + TEST_TWO})
    wrong = replace("calc.py", "def add", MUL.replace("*", "+").lstrip() + "\n\ndef add")
    model.replies(
        plan("calc.py", "test_mul.py"),
        wrong,
        *[replace("test_mul.py", "== 4\n", f"== 4\n{more}")] * bool(more),
    )
    assert run("Add mul").status == status


def test_a_new_test_does_not_hide_that_a_failing_one_was_silenced(broken, model, planning):
    silence = replace("calc.py", "    return a - b\n", f"    raise __import__('unittest').SkipTest\n{MUL}")
    model.replies(planning("calc.py", "test_mul.py"), silence, ADD_TEST)
    assert run("Add mul").status == "failed"


def test_a_new_test_does_not_hide_that_a_fixture_was_bent(broken, model, planning):
    test = "import json\n" + TEST.replace("5", "json.load(open('data/want.json'))[0]")
    write(broken, {"data/want.json": "[5]", "test_calc.py": test})
    changes = [replace("calc.py", "a - b\n", f"a - b\n{MUL}"), replace("data/want.json", "5", "-1"), ADD_TEST]
    model.replies(planning("calc.py", "test_mul.py", "data/want.json"), *changes)
    assert (run("Add mul").status, (broken / "data/want.json").read_text()) == ("failed", "[5]")


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_a_generated_javascript_test_may_go_with_its_feature(workspace, model):
    test = "for (const kind of require('./kinds')) require('node:test')(`handles ${kind}`, () => {});\n"
    package = '{"scripts": {"test": "node --test"}}'
    write(
        workspace, {"package.json": package, "kinds.js": "module.exports = ['a', 'b'];\n", "k.test.js": test}
    )
    model.replies(plan("kinds.js"), replace("kinds.js", ", 'b'", ""))
    assert run("Drop kind b").status == "unchecked"
