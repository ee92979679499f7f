"""The replay's wrong models, and the truth that it judges verdicts by."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks.replay import wrong
from benchmarks.replay.clone import git
from benchmarks.replay.commits import Commit
from benchmarks.replay.measuring import Result
from benchmarks.replay.report import summary
from benchmarks.replay.traps import with_trap
from benchmarks.replay.truth import Truth
from tests.benchmarks.test_replay import commit
from tests.support.files import write


def change(path, old, new):
    return Commit("abc1234", "Change", {path: new}, {path: old})


def test_a_fault_is_seeded_only_in_added_code_and_by_the_commits_id():
    old = "a = b + 1\n"
    right = change("a.py", old, old + 'c = a == b  # 1 + 2\nd = "x or y"\ne = True\n')
    versions = [replace(right, id=str(number)) for number in range(20)]
    faulty = [wrong.seeded(each).files["a.py"] for each in versions]
    text = right.files["a.py"]
    assert set(faulty) == {text.replace("==", "!="), text.replace("True", "False")}
    assert faulty == [wrong.seeded(each).files["a.py"] for each in versions]


def test_a_rust_files_test_module_counts_as_tests():
    def file(code, test):
        return f"fn {code}() {{}}\n#[cfg(test)]\nmod tests {{\n    fn {test}() {{}}\n}}\n"

    both = change("src/lib.rs", file("old", "old"), file("new", "new"))
    assert wrong.tests_only(both).files == {"src/lib.rs": file("old", "new")}
    assert wrong.tests_only(change("src/lib.rs", file("old", "old"), file("old", "new"))) is None


def test_compiled_code_is_trapped_inside_its_functions():
    trapped = with_trap("a.go", "package a\n\nfunc F(x interface{}) int { return 1 }\n")
    assert 'func F(x interface{}) int { if true { panic("trap") }; return 1 }' in trapped
    assert with_trap("doc.go", "// func F() { }\npackage a\n") is None


def test_each_miss_is_counted_and_listed_with_its_summary():
    def result(model, **fields):
        return Result(project="p", commit="1", subject="Fix", model=model, landed=True, **fields)

    proof = Truth(proving=["Box::test_area"])
    report = summary(
        [
            result("right", truth=proof, proved_by=["a.py::Box::test_area[1]"]),
            result("right", truth=proof, proved_by=["a.py::Box::test_area_2"], summary="Another test."),
            result("right", truth=Truth(never_run=["b.py"]), status="passed"),
            result("seeded", status="unchecked", summary="It got through."),
            result("tests-only", status="failed"),
            result("follow-up", check_seconds=[4, 3], own_seconds=2),
            result("left-out"),
        ]
    )
    cells = [cell.strip() for cell in report.splitlines()[3].strip("|").split("|")]
    assert cells[:6] == ["All", "1", "3 of 3", "1 of 2", "1 of 2", "1 of 1"]
    assert [cell[:4] for cell in cells[6:]] == ["2.00", "1.50"]
    assert all(text in report for text in ("Another test.", "It got through.", "no test runs b.py"))


@pytest.mark.slow
def test_verdicts_are_judged_by_the_projects_own_tests_and_a_second_run_repeats_nothing(tmp_path):
    clone, out = tmp_path / "clones" / "calc", tmp_path / "out.jsonl"
    test = "import calc\n\n\ndef test_x():\n    assert calc.x == {}\n".format
    command = f"{sys.executable} -m pytest -rA -p no:cacheprovider"
    lines = [f"test = '{command}'", "checks = 'sleep 0.1'", r"passed = '^PASSED \S+::(\w+)'"]
    write(clone.parent, {"replay.toml": "\n".join(["[calc]", *lines, r"failed = '^FAILED \S+::(\w+)'"])})
    clone.mkdir()
    git(clone, "init")
    commit(clone, "Start", {"calc.py": "x = 0\n", "test_calc.py": test(0)})
    commit(clone, "Break", {"test_calc.py": test(9)})
    commit(clone, "One", {"calc.py": "x = 1\n", "test_calc.py": test(1), "unused.py": "y = None\n"})
    commit(clone, "Two", {"calc.py": "x = 2\n", "test_calc.py": test(2)})
    replay = [
        sys.executable,
        "-m",
        "benchmarks.replay",
        clone,
        "--out",
        out,
        "--models",
        "seeded",
        "follow-up",
    ]
    replay += ["--commits", *git(clone, "log", "--format=%h").split()[::2]]

    for _ in range(2):
        subprocess.run(replay, cwd=Path(__file__).parents[2], check=True)

    seeded, left_out, follow_up = map(json.loads, out.read_text().splitlines())
    assert (seeded["status"], seeded["truth"]["proving"]) == ("failed", ["test_x"])
    assert seeded["truth"]["rejected"] == {"tests-only": True, "seeded": True}
    assert (left_out["subject"], left_out["model"]) == ("Break", "left-out")
    assert (follow_up["landed"], len(follow_up["check_seconds"])) == (True, 2)
    truths = [json.loads(file.read_text()) for file in (clone.parent / "replay-truth").iterdir()]
    assert sorted(truth["never_run"] for truth in truths) == [[], [], ["unused.py"]]
