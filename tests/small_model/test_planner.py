"""Which models are served, and what is planned for them."""

import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import app
from app.core.models.profile import ModelProfile
from app.core.settings import Settings
from app.small_model import serves
from tests.support.files import write
from tests.support.script import DONE, FIXED, code, plan, route, run
from tests.support.script import replace as replace_call

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("facts", "strategy", "is_served"),
    [
        ({}, "auto", False),
        ({}, "rewrite", True),
        ({"size": "small"}, "auto", True),
        ({"size": "small"}, "tools", False),
        ({"tools": False}, "auto", True),
        ({"window": 2048}, "auto", True),
    ],
)
def test_small_models_and_those_without_tools_are_served(facts, strategy, is_served):
    model = replace(ModelProfile("any", "Ollama", remote=False), **facts)
    assert serves(model, Settings(strategy=strategy)) == is_served


@pytest.mark.slow
def test_the_product_works_with_the_package_deleted(untested, model, tmp_path):
    ignored = shutil.ignore_patterns("small_model", "__pycache__")
    shutil.copytree(Path(app.__file__).parent, tmp_path / "bare/app", ignore=ignored)
    model.capabilities = ["completion", "tools"]
    model.replies(plan("a.py"), replace_call("a.py", "x = 1", "x = 2"), DONE)
    script = (
        f"import sys; sys.path.insert(0, {str(tmp_path / 'bare')!r}); from app.graph.agent import graph\n"
        "print(graph.invoke({'messages': 'Set x to 2'}, context={'approve': True})['status'])"
    )
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert (ran.stdout, (untested / "a.py").read_text()) == ("unchecked\n", "x = 2\n")


def test_the_model_chooses_among_real_files(untested, model):
    model.replies(route("editing"), {"file": "b.py"})
    assert run("Set the values to 2", "no").questions[0]["plan"]["files_to_change"] == ["b.py"]
    assert sorted(model.requests[-1]["format"]["properties"]["file"]["enum"]) == ["a.py", "b.py"]


def test_a_pick_that_was_not_offered_fails_the_run(untested, model):
    model.replies(route("editing"), {"file": "c.py"})
    assert "Name it in the task" in run("Set the values to 2").done["summary"]


def test_in_an_empty_folder_the_model_names_the_file(workspace, model):
    model.replies(route("editing"), {"file": "calc.py"}, code(FIXED))
    assert run("Write a function that adds").done["changed_files"] == ["calc.py"]


@pytest.mark.parametrize(
    ("task", "files"),
    [
        ("Create slug.py and test_slug.py", ["slug.py", "test_slug.py"]),
        ("Use os.path in deep.py", ["lib/deep.py"]),
        ("把@a.py 里的值改成2", ["a.py"]),
        (
            'Traceback (most recent call last):\n  File "a.py", line 1\n  File "b.py", line 1\nTypeError',
            ["b.py"],
        ),
    ],
)
def test_a_named_path_or_a_traceback_needs_no_call(untested, model, task, files):
    write(untested, {"lib/deep.py": "z = 1\n"})
    assert run(task, "no", task_type="editing").questions[0]["plan"]["files_to_change"] == files
    assert model.requests == []


def test_feedback_that_names_a_file_replaces_the_plan(untested, model):
    ran = run("Set the value in a.py to 2", "I meant b.py", "no", task_type="editing")
    assert [each["plan"]["files_to_change"] for each in ran.questions] == [["a.py"], ["b.py"]]


def test_other_feedback_goes_to_the_model(untested, model):
    model.replies({"file": "a.py"}, {"file": "b.py"}, code("y = 2\n"))
    ran = run("Set the values to 2", "only the second", "yes", task_type="editing")
    assert ran.done["changed_files"] == ["b.py"]
    assert "only the second" in model.prompt("other", 1) and "only the second" in model.prompt("rewrite")


def test_a_rename_is_planned_with_its_diff_and_needs_no_rewrite(working, model):
    model.replies(route("refactoring"), {"verb": "rename"}, {"action": "rename add in calc.py to plus"})
    ran = run("Rename add to plus", "yes")
    assert "+from calc import plus" in ran.questions[0]["diff"]
    assert (ran.status, (working / "calc.py").read_text()) == ("passed", FIXED.replace("add", "plus"))


def test_feedback_on_a_rename_drops_it(working, model):
    model.replies({"verb": "rename"}, {"action": "rename add in calc.py to plus"})
    model.replies({"verb": "change"}, code(FIXED.replace("a + b", "b + a")))
    run("Rename add to plus", "no, swap the operands in calc.py", "yes", task_type="refactoring")
    assert (working / "calc.py").read_text() == FIXED.replace("a + b", "b + a")


def test_a_quoted_command_is_planned_and_run_once(untested, model):
    model.replies(route("editing"), {"action": "run mkdir made"})
    ran = run("Run `mkdir made`", "yes")
    assert ran.questions[0]["plan"]["commands"] == ["mkdir made"]
    assert (ran.status, len(ran.of("tool_call")), (untested / "made").is_dir()) == ("unchecked", 1, True)
