import os
import py_compile
import shutil
import socket
import sys
import sysconfig
import venv

import pytest

from app.core.settings import Settings
from app.project.checks import Check, CheckResult, compare, last_duration, limits
from app.project.shell import system
from tests.support.project import confirm, detect_checks, run_check, sandbox_problem

pytestmark = pytest.mark.slow

AREA = "def area(w, h):\n    return w {} h\n"
TESTS = """from shape import area


def test_area():
    assert area(3, 4) == 12


def test_square():
    assert area(2, 2) == 4
"""
BUGGY = {"shape.py": AREA.format("+"), "test_shape.py": TESTS}
FIXED = {"shape.py": AREA.format("*")}
TEST_AREA = "test_shape.py::test_area"


@pytest.fixture(autouse=True)
def only_needed_plugins(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


def run(root, command=None, **options):
    check = Check(kind="test", command=command) if command else detect_checks(root)[0]
    return run_check(check, root, **options)


def test_a_bare_folder_is_tested_and_left_as_it_was(project):
    root = project(BUGGY)
    result = run(root)
    assert result.tests == {TEST_AREA: "failed", "test_shape.py::test_square": "passed"}
    assert result.summary() == "1 passed, 1 failed"
    assert result.failure_text() == (
        f"FAILED {TEST_AREA}\ntest_shape.py:5: in test_area\n    assert area(3, 4) == 12\n"
        "assert 7 == 12\n +  where 7 = area(3, 4)"
    )
    assert sorted(path.name for path in root.iterdir()) == sorted(BUGGY)
    assert last_duration(root, result.check) == result.seconds
    assert CheckResult.model_validate_json(result.model_dump_json()) == result


def test_tests_run_in_the_projects_own_environment(project):
    root = project(
        {"test_where.py": "import sys\ndef test_where():\n    assert sys.prefix.endswith('.venv')\n"}
    )
    venv.create(root / ".venv", symlinks=not system.WINDOWS)
    assert run(root).could_not_run == "pytest is not installed in the project's environment, .venv"
    packages = next((root / ".venv").rglob("site-packages"))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    result = run(root)
    assert result.passed == ["test_where.py::test_where"], result.output


def test_our_interpreter_is_the_last_resort(project, monkeypatch, tmp_path):
    venv.create(tmp_path / "bare", symlinks=not system.WINDOWS)
    if bwrap := shutil.which("bwrap"):
        (tmp_path / "bare/bin/bwrap").symlink_to(bwrap)
    monkeypatch.setenv("PATH", str(system.programs_folder(tmp_path / "bare")))
    root = project({"test_who.py": f"import sys\ndef test_who():\n    assert sys.prefix == {sys.prefix!r}\n"})
    assert run(root, "pytest -q").passed == ["test_who.py::test_who"]


def test_an_edit_within_the_same_second_is_what_gets_tested(project):
    root = project(BUGGY)
    outcomes = []
    for operator in "+*+":
        project({"shape.py": AREA.format(operator)})
        os.utime(root / "shape.py", (1_700_000_000, 1_700_000_000))
        if not outcomes:
            py_compile.compile("shape.py", f"__pycache__/shape.{sys.implementation.cache_tag}.pyc")
        outcomes.append(run(root).tests[TEST_AREA])
    assert outcomes == ["failed", "passed", "failed"]


def test_a_candidate_gets_three_times_the_baseline_and_at_least_eight_seconds(project):
    def allowed(seconds, **fields):
        fields.setdefault("tests", {TEST_AREA: "failed"})
        baseline = CheckResult(check=Check(kind="test", command="t"), ok=False, seconds=seconds, **fields)
        return limits.limits_after(baseline, [], Settings()).seconds

    assert (allowed(1), allowed(10)) == (8, 30)
    assert allowed(1, tests={"test_shape.py": "error"}) == allowed(1, partial=True) == 1800


@pytest.mark.skipif(system.WINDOWS, reason="the line is found through a signal")
@pytest.mark.parametrize(
    ("loop", "words"), [("pass", "may never end"), ("kept.append(b'x' * 2**20)", "MB of memory")]
)
def test_a_candidate_that_loops_or_eats_memory_fails_at_its_line(project, monkeypatch, loop, words):
    monkeypatch.setattr(limits, "MIN_SECONDS", 3 if loop == "pass" else 60)
    monkeypatch.setattr(limits, "MIN_MEMORY", 2**28)
    root = project(BUGGY)
    before = run(root)
    project({"shape.py": f"def area(w, h, kept=[]):\n    while True: {loop}\n"})
    after = run(root, baseline=before)
    assert not after.ok and not after.could_not_run
    assert words in after.failures[TEST_AREA] and "shape.py:2: in area" in after.failures[TEST_AREA]


@pytest.mark.skipif(system.WINDOWS, reason="a test is interrupted through a signal")
def test_a_baseline_that_hangs_names_the_line_and_the_other_tests_still_run(project, monkeypatch):
    monkeypatch.setattr(limits, "TEST_SECONDS", 1)
    root = project({**BUGGY, "shape.py": "def area(w, h):\n    while w != h: pass\n    return w * h\n"})
    before = run(root)
    assert before.summary() == "1 passed, 1 failed, timed out"
    assert "shape.py:2: in area\n    while w != h: pass\nStill running" in before.failure_text()
    assert compare(before, run(project(FIXED), baseline=before)).fixed == [TEST_AREA]


def test_a_database_that_is_down_is_no_reason_to_edit(project, silent_url):
    port = silent_url.rpartition(":")[2]
    fixture = "import pytest, socket\n@pytest.fixture(autouse=True)\ndef database():\n    {}\n"
    root = project(
        {**BUGGY, "conftest.py": fixture.format(f"socket.create_connection(('127.0.0.1', {port}))")}
    )
    before = run(root)
    assert "refused" in before.could_not_run and not before.ok
    after = run(project(FIXED), baseline=before)
    assert after.could_not_run and not compare(before, after).passing
    project({"conftest.py": fixture.format("raise RuntimeError('start the database')")})
    assert run(root).summary() == "could not run: RuntimeError: start the database"


def test_a_service_that_the_sandbox_hides_is_reported_and_can_be_reached_without_it(project):
    if problem := sandbox_problem():
        pytest.skip(problem)
    with socket.create_server(("127.0.0.1", 0)) as server:
        test = f"import socket\ndef test_db():\n    socket.create_connection({server.getsockname()})\n"
        root = project({"test_db.py": test})
        hidden = run(root)
        lifted = run_check(hidden.check.model_copy(update={"sandbox": False}), root)
    assert hidden.blocked and hidden.could_not_run
    assert lifted.ok and not compare(hidden, lifted).fixed


def test_a_test_that_passes_every_other_time_vouches_for_nothing(project):
    flaky = (
        "from pathlib import Path\ndef test_coin():\n    coin = Path('coin')\n"
        "    coin.write_text(coin.read_text() + '.')\n    assert len(coin.read_text()) % 2 == 0\n"
    )
    root = project({**BUGGY, "test_coin.py": flaky, "coin": ""})
    before = run(root)
    comparison = confirm(before, run(project(FIXED), baseline=before), root)
    assert (comparison.fixed, comparison.flaky) == ([TEST_AREA], ["test_coin.py::test_coin"])
    assert "test_coin.py::test_coin" not in comparison.passing


@pytest.mark.parametrize(
    "source",
    [
        "import os\nos._exit(0)\n",
        "import sys\nsys.exit(0)\n",
        "import os\ndef area(w, h):\n    os._exit(0)\n",
    ],
)
def test_exiting_before_the_tests_finish_is_a_failure(project, source):
    result = run(project({**BUGGY, "shape.py": source}))
    assert not result.ok and not result.passed and not result.could_not_run


@pytest.mark.parametrize(
    ("source", "words"),
    [("def area(:\n", "SyntaxError"), ("size = 1\n", "cannot import name"), ("import maths\n", "maths")],
)
def test_code_that_does_not_load_is_a_failure_to_fix(project, source, words):
    root = project({**BUGGY, "shape.py": source, "test_other.py": "def test_other(): pass\n"})
    before = run(root, only=["test_shape.py"])
    assert before.tests == {"test_shape.py": "error"} and before.partial
    assert words in before.failure_text() and not before.could_not_run
    assert compare(before, run(project(FIXED), baseline=before)).fixed == ["test_shape.py"]


def test_a_missing_dependency_could_not_run_unless_the_change_brought_it(project):
    root = project(BUGGY)
    before = run(root)
    project({"shape.py": "import absent_library\n"})
    assert "absent_library" in run(root).could_not_run
    assert compare(before, run(root, baseline=before)).broken == ["test_shape.py"]


def test_the_users_own_options_still_give_every_result(project):
    root = project({"src/shape.py": AREA.format("+"), "tests/test_shape.py": TESTS})
    result = run(root, "pytest -x -q -p no:cacheprovider --strict-config tests/test_*.py")
    assert result.summary() == "1 passed, 1 failed"


def test_one_test_can_be_picked_in_a_folder_of_a_monorepo(project):
    root = project({f"api/{name}": text for name, text in {**BUGGY, "pyproject.toml": ""}.items()})
    before = run(root)
    after = run(root, only=[f"api/{TEST_AREA}"], baseline=before)
    assert after.tests == {f"api/{TEST_AREA}": "failed"}
    assert "api/test_shape.py:5" in after.failure_text()
    assert not compare(before, after).vanished


def test_unittest_reports_each_test(project):
    tests = (
        "import unittest\nfrom shape import area\nclass Area(unittest.TestCase):\n    def test_it(self):\n"
        "        for h in (0, 4):\n            with self.subTest(h): self.assertEqual(area(0, h), 0)\n"
        "    @unittest.skip('later')\n    def test_later(self): pass\n"
    )
    root = project({"shape.py": "def area(:\n", "tests/test_shape.py": tests})
    unloaded = run(root)
    assert unloaded.tests == {"tests/test_shape.py": "error"}
    failing = run(project({"shape.py": AREA.format("+")}))
    assert failing.summary() == "1 failed, 1 skipped" and "4 != 0" in failing.failure_text()
    assert compare(failing, run(project(FIXED))).fixed == ["tests/test_shape.py::Area::test_it"]


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_unittest_runs_only_the_test_that_is_named(project):
    cases = "".join(f"    def test_{name}(self):\n        pass\n" for name in ("a", "ab"))
    root = project({"test_two.py": f"import unittest\n\n\nclass Two(unittest.TestCase):\n{cases}"})
    result = run(root, "python -m unittest", only=["test_two.py::Two::test_a"])
    assert result.tests == {"test_two.py::Two::test_a": "passed"}


def test_pytest_behind_make_is_still_read_test_by_test(project, monkeypatch):
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
    root = project({**BUGGY, "Makefile": "test:\n\t$(PY) -m pytest\n"})
    command = system.join(["make", "test", f"PY={sys.executable}"])
    assert run(root, command).summary() == "1 passed, 1 failed"
    assert not run(project({"shape.py": "import os; os._exit(0)"}), command).ok


def test_an_unknown_runner_proves_only_what_it_shows(project):
    script = "from shape import area\nassert area(3, 4) == 12\nprint('1 passed')\n"
    root = project({**BUGGY, "check.py": script})
    command = system.join([sys.executable, "check.py"])
    before = run(root, command)
    assert before.summary() == "exit code 1; single tests cannot be told apart"
    assert before.failure_text().endswith("    assert area(3, 4) == 12\nAssertionError")
    assert compare(before, run(project(FIXED), command)).passing == [command]
    silent = run(project({"shape.py": "import os; os._exit(0)"}), command)
    assert "proves nothing" in silent.summary() and not compare(before, silent).passing


def test_no_tests_prove_nothing_and_a_missing_program_could_not_run(project):
    root = project({"shape.py": ""})
    assert run(root, "pytest").summary() == "no tests ran, which proves nothing"
    assert "no-such-runner" in run(root, "no-such-runner").could_not_run


@pytest.mark.parametrize(("tool", "kind"), [("ruff check .", "lint"), ("mypy .", "type")])
def test_only_new_findings_count_and_no_cache_is_left(project, tool, kind):
    program, *arguments = tool.split()
    command = system.join([f"{sysconfig.get_path('scripts')}/{program}", *arguments])
    check = Check(kind=kind, command=command)
    files = {"a.py": "print(old)\n", "pyproject.toml": "[tool.ruff]\nfix = true\nlint.select = ['F']\n"}
    root = project(files)
    before = run_check(check, root)
    source = "print(new)\n\nprint(old)\n"
    after = run_check(check, project({"a.py": source}), baseline=before)
    [problem] = compare(before, after).new_problems
    assert (problem.path, problem.line) == ("a.py", 1) and "new" in problem.message
    assert sorted(path.name for path in root.iterdir()) == sorted(files)


@pytest.mark.parametrize(
    "test",
    [
        "def test_word():\n    assert 'four' == 'five'\n",
        "def test_list():\n    assert [1, 2] == [1, 3]\n",
        "import absent_module\n",
    ],
)
def test_a_failure_reads_the_same_when_the_project_forces_colours(project, test):
    plain = run(project({"test_it.py": test}), "python -m pytest").failure_text()
    root = project({"pytest.ini": "[pytest]\naddopts = --color=yes\n"})
    assert run(root, "python -m pytest").failure_text() == plain


@pytest.mark.parametrize("runner", ["pytest", "unittest"])
def test_an_error_loses_its_colours_and_a_compared_value_keeps_them(project, runner):
    tests = r"""import unittest
class Colours(unittest.TestCase):
    def test_error(self):
        raise ValueError("%c[31mtoo wide%c[0m" % (27, 27))
    def test_value(self):
        self.assertEqual(["%c[1m" % 27], [])
"""
    text = run(project({"test_it.py": tests}), f"python -m {runner}").failure_text()
    assert "ValueError: too wide\n" in text
    assert r"['\x1b[1m'] != []" in text
