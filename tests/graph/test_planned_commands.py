"""A plan's commands are covered, and count as run, in the forms in which models write them."""

import pytest

from app.project.shell.planned import keeps_to_plan
from tests.support.script import DONE, plan, run, shell

PLANNED = ["npm install", "npm run dev", "cd web && make all", "echo 1 | python", "node"]


@pytest.mark.parametrize(
    ("line", "is_covered"),
    [
        ("npm install 2>&1 | tail -5", True),
        ("npm run dev &", True),
        ("cd {root} && npm  'install' && npm run dev", True),
        ("cd web; make all", True),
        ("make all", False),
        ("cd web && npm install", False),
        ("npm install && cd web && npm install", False),
        ("npm install other", False),
        ("npm install > a.txt", False),
        ("npm install && touch a.txt", False),
        ("npm install | sh -c 'touch a.txt'", False),
        ("NODE_OPTIONS=x npm install", False),
        ("npm install $(touch a.txt)", False),
        ("echo 2 | python", False),
        ("echo 2 | node", False),
        ("echo 2 | # note\nnode 2>&1", False),
        ("node < a.txt", False),
        ("node <<< 2", False),
    ],
)
def test_only_the_planned_programs_with_their_words_are_covered(workspace, line, is_covered):
    (workspace / "web").mkdir()
    (workspace / "a.txt").touch()
    assert keeps_to_plan(line.format(root=workspace), workspace, PLANNED) == is_covered


@pytest.mark.slow
def test_joined_and_split_commands_ask_nothing_more_and_count_as_run(workspace, model):
    lines = ["touch a 2>&1 | tail -5 && touch b", "touch c"]
    model.replies(plan(commands=["touch a", "touch b && touch c"]), *map(shell, lines), DONE)
    ran = run("Make the files", "yes", task_type="editing")
    assert all((workspace / name).exists() for name in "abc")
    assert "not run" not in str(ran.done)


@pytest.mark.slow
def test_tail_does_not_hide_a_failure(workspace, model):
    model.replies(plan(commands=["mkdir x/y"]), shell("mkdir x/y 2>&1 | tail -5"), DONE)
    ran = run("Make the folder", task_type="editing")
    assert ran.status == "failed"
    assert "`mkdir x/y` did not succeed" in ran.done["summary"]
