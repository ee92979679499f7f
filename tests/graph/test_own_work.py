"""Our own work follows the size of the change, and a test that hangs is not waited for twice."""

import pytest

from app.project.syntax import languages, sameness, validity
from tests.support.files import write
from tests.support.script import ACCEPT, DONE, FIXED, plan, replace, run

pytestmark = pytest.mark.slow


def test_an_edit_to_one_line_of_a_large_file_never_parses_all_of_it(working, model, monkeypatch):
    def measured(function):
        return lambda text: sizes.append(len("".join(text.split()))) or function(text)

    sizes = []
    for module, name in (
        (languages, "source_bytes"),
        (validity, "_python_error"),
        (sameness, "_without_prose"),
    ):
        monkeypatch.setattr(module, name, measured(getattr(module, name)))
    # Too large to be indexed.
    filler = "".join(f"def f{n}():\n    return '{'word ' * 100}'\n\n\n" for n in range(1_100))
    write(working, {"calc.py": filler + FIXED + filler.replace("def f", "def g")})
    model.replies(plan("calc.py"), replace("calc.py", "a + b", "b + a"), DONE, ACCEPT)
    assert run("Change the order in add()").status == "passed"
    assert 0 < max(sizes) < 20_000


def test_an_endless_loop_is_not_taken_for_a_slow_suite(working, model, monkeypatch):
    monkeypatch.setattr("app.project.checks.limits.TEST_SECONDS", 0.3)
    monkeypatch.setattr("app.project.checks.limits.MIN_SECONDS", 1)
    monkeypatch.setattr("app.project.checks.comparing.MAX_REPEATS", 0)
    monkeypatch.setattr("app.services.baseline.background.Baseline._spawn", lambda *_: None)
    monkeypatch.setenv("MINI_CURSOR_SLOW_SUITE_SECONDS", "10")
    model.replies(plan("calc.py"), replace("calc.py", "return a + b", "while True: pass"), *[DONE] * 4)
    ran = run("Change add()")
    assert ran.status == "failed"
    assert "related tests" not in ran.text("notice")
