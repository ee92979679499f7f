"""A review of the user's own changes."""

import json
import subprocess

import pytest
from typer.testing import CliRunner

from app.core.tokens import estimate_tokens
from app.frontends.cli.main import cli
from tests.support.files import write
from tests.support.script import BUGGY, FIXED, SMALL, TEST, plan
from tests.support.stages import text_of

pytestmark = pytest.mark.slow


def git(*arguments):
    subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", *arguments], check=True)


def commit():
    git("add", "-A")
    git("commit", "-qm", "work")


@pytest.fixture(autouse=True)
def repository(project):
    git("init", "-qb", "main")
    write(project, {"calc.py": FIXED})
    commit()


def found(*findings):
    keys = ("path", "line", "severity", "problem")
    return {"findings": [dict(zip(keys, each, strict=True)) for each in findings]}


def test_findings_come_worst_first_at_real_lines_with_the_checks_and_nothing_is_written(
    project, model, session
):
    write(project, {"calc.py": BUGGY, "test_calc.py": TEST})
    claims = [("test_calc.py", 5, "low", "Only one case."), ("calc.py", 3, "high", "It subtracts.")]
    model.replies(found(*claims, ("calc.py", 99, "high", "Invented."), ("gone.py", 1, "high", "Invented.")))
    done = session.send("/review")
    assert [(each.path, each.line) for each in done.findings] == [("calc.py", 3), ("test_calc.py", 5)]
    assert session.text("message").startswith("1. `calc.py:3` (high): It subtracts.\n2. ")
    assert (done.status, done.changed_files, "1 failed" in done.checks[0]) == ("answered", [], True)
    assert "2 of the model's findings" in done.not_checked[0]
    shown = model.prompt("findings")
    assert "   1   def add(a, b):" in shown and "-     return a + b\n   3 +     return a - b" in shown


def test_a_ref_is_compared_from_where_the_branches_parted(project, model, session):
    git("switch", "-qc", "feature")
    write(project, {"a.py": "x = 2\n"})
    commit()
    git("switch", "-q", "main")
    write(project, {"b.py": "y = 2\n"})
    commit()
    git("switch", "-q", "feature")
    assert "nothing to review" in session.send("/review").summary
    model.replies(found())
    assert session.send("/review main").summary == "0 findings."
    assert "a.py" in model.prompt("findings") and "b.py" not in model.prompt("findings")


@pytest.mark.parametrize("ref", ["nowhere", "--output=b.py"])
def test_an_unknown_ref_is_named(project, session, ref):
    done = session.send(f"/review {ref}")
    assert (done.status, ref in done.summary, (project / "b.py").read_text()) == ("failed", True, "y = 1\n")


def test_a_large_diff_is_read_in_parts_that_fit(project, model, session, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_CONTEXT_WINDOW", "2048")
    write(project, {"big.py": "".join(f"value_{number} = {number}\n" for number in range(400))})
    model.fallback = found()
    session.send("/review")
    prompts = list(map(text_of, model.at("findings")))
    assert len(prompts) > 3 and max(map(estimate_tokens, prompts)) < 1024
    assert all(sum(f"value_{number} =" in each for each in prompts) == 1 for number in range(400))


def test_what_is_not_shown_is_named_and_no_filter_of_the_repository_runs(project, model, session):
    git("config", "filter.odd.clean", "touch ran; cat")
    write(project, {".gitattributes": "*.py filter=odd\n", ".env": "KEY=hush-hush\n", "a.py": "x = 2\n"})
    (project / "b.py").unlink()
    model.replies(found())
    gaps = session.send("/review").not_checked
    assert {".env: it may hold secrets", "b.py: it is deleted"} <= set(gaps)
    assert ("hush" in model.prompt("findings"), (project / "ran").exists()) == (False, False)


def test_an_unreadable_reply_is_no_clean_review(project, model, session):
    write(project, {"a.py": "x = 2\n"})
    model.fallback = "Looks fine to me."
    assert session.send("/review").status == "failed"


@pytest.mark.parametrize("objects_to_the_opposite", [True, False])
def test_a_small_models_findings_count_only_if_it_accepts_the_opposite_change(
    project, model, session, objects_to_the_opposite
):
    model.capabilities, model.show = ["completion"], SMALL
    write(project, {"calc.py": BUGGY})
    objection = found(("calc.py", 3, "medium", "This could be unexpected."))
    model.replies(objection, objection if objects_to_the_opposite else found())
    done = session.send("/review")
    assert "-     return a - b\n   3 +     return a + b" in text_of(model.at("findings")[1])
    assert len(done.findings) == (0 if objects_to_the_opposite else 1)
    assert ("cannot tell a bug from a fix" in session.text("message")) == objects_to_the_opposite


def test_a_finding_can_be_the_next_task(project, model, open_session):
    session = open_session()
    write(project, {"a.py": "x = 2\n", "b.py": "y = 2\n"})
    model.replies(found(("a.py", 1, "high", "x is odd."), ("b.py", 1, "low", "y should be 3.")), plan("b.py"))
    session.send("/review")
    assert session.send("Fix the second one").plan.files_to_change == ["b.py"]
    assert "2. `b.py:1` (low): y should be 3." in model.prompt("plan")


def test_the_command_gives_json_and_can_fail_a_job(project, model):
    write(project, {"a.py": "x = 2\n"})
    model.fallback = found(("a.py", 1, "medium", "Wrong."))
    plain, strict = (CliRunner().invoke(cli, ["review", "--json", *more]) for more in ([], ["--strict"]))
    assert (plain.exit_code, strict.exit_code) == (0, 1)
    assert json.loads(plain.stdout.splitlines()[-1])["findings"] == model.fallback["findings"]


@pytest.mark.parametrize(("calc", "exit_code"), [(BUGGY, 1), (FIXED, 0)])
def test_a_strict_review_fails_while_tests_fail(project, model, calc, exit_code):
    write(project, {"calc.py": calc, "test_calc.py": TEST})
    model.fallback = found()
    assert CliRunner().invoke(cli, ["review", "--yes", "--strict"]).exit_code == exit_code
