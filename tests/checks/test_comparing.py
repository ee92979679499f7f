import pytest

from app.project.checks import Check, CheckResult, compare

CHECK = Check(kind="test", command="run")


def result(tests, **fields):
    ok = not {"failed", "error"} & set(tests.values())
    return CheckResult(check=CHECK, ok=ok, tests=tests, **fields)


def test_old_failures_are_not_blamed_on_the_change():
    before = {
        "t::fix": "failed",
        "t::old": "failed",
        "t::break": "passed",
        "t::skip": "passed",
        "t::go": "failed",
    }
    after = {
        "t::fix": "passed",
        "t::old": "error",
        "t::break": "failed",
        "t::skip": "skipped",
        "t::new": "failed",
    }
    assert compare(result(before), result(after)).model_dump(exclude_defaults=True) == {
        "fixed": ["t::fix"],
        "broken": ["t::break", "t::new"],
        "still_failing": ["t::old"],
        "passing": ["t::fix"],
        "vanished": ["t::skip", "t::go"],
    }


def test_a_file_that_loads_again_is_fixed_only_when_its_tests_pass():
    before = result({"t.py": "error", "u.py::a": "passed"})
    half = compare(before, result({"t.py::a": "failed", "t.py::b": "passed", "u.py::a": "passed"}))
    assert (half.fixed, half.broken, half.still_failing, half.vanished) == ([], [], ["t.py::a"], [])
    emptied = compare(before, result({"u.py::a": "passed"}))
    assert (emptied.fixed, emptied.vanished) == ([], ["t.py"])


def test_a_partial_run_misses_only_the_tests_that_it_was_asked_for():
    before = result({"t.py::a": "passed", "t.py::b": "passed", "u.py::a": "passed"})
    assert compare(before, result({"t.py::a": "passed"}, partial=True, only=["t.py"])).vanished == ["t.py::b"]


@pytest.mark.parametrize("limit", [0, 20, 100, 300, 5000])
def test_failure_text_keeps_to_its_limit_and_says_what_it_left_out(limit):
    failures = {f"t::{number}": f"frame\n{'x' * 60}\nassert {number} == 0" for number in range(1, 9)}
    text = result({}, failures=failures).failure_text(limit)
    assert len(text) <= limit
    if limit >= 100:
        assert "assert 1 == 0" in text and text.endswith("assert 8 == 0" if limit == 5000 else "more)")
