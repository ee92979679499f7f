"""A model with tools is shown what the task is likely to need, and no more."""

import subprocess

import pytest

from app.services.retrieval import gather
from tests.index.support import functions
from tests.support.files import write
from tests.support.script import run

PRICE = "def total_price(items):\n    return sum(items)\n"
PROJECT = {
    "shop/cart.py": functions("item", 60) + PRICE,
    "shop/stock.py": functions("item", 60),
    "shop/__init__.py": functions("part", 60) + '__version__ = "1.0.0"\n',
    "tests/test_cart.py": functions("test_item", 60) + "def test_sum():\n    assert total_price([]) == 0\n",
    "CHANGELOG.md": "# Changes\n\n" + "".join(f"- Change {number}\n" for number in range(200)),
}


@pytest.fixture(autouse=True)
def project(workspace):
    write(workspace, PROJECT)


def shown(workspace, task, **more):
    return gather(task, workspace, tokens=3000, only_sure=True, **more)


def commit(workspace, subject, *paths):
    for path in paths:
        with (workspace / path).open("a") as file:
            file.write("\n")
    person = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for words in (["init", "-q"], ["add", "--", *paths], [*person, "commit", "-qm", subject]):
        subprocess.run(["git", *words], cwd=workspace, check=True)


def test_a_question_that_search_is_unsure_of_is_shown_no_code(model):
    model.replies("It depends.")
    assert run("Why is an item sometimes slow or missing?", task_type="analysis").status == "answered"
    assert "def item" not in str(model.requests[-1])
    assert "Related" not in str(model.requests[-1])


def test_a_named_definition_is_shown_alone_and_its_test_is_named(workspace):
    blocks = shown(workspace, "Round the result of total_price").blocks
    assert blocks == [f"shop/cart.py:241-242\n{PRICE.rstrip()}", "Tested at tests/test_cart.py:241"]


def test_of_a_long_definition_the_matching_lines_are_shown(workspace):
    steps = "".join(f"    step{number} = {number}\n" for number in range(300))
    write(workspace, {"long.py": f"def run_all():\n{steps}"})
    result = shown(workspace, "Drop step250 from run_all")
    [excerpt] = result.excerpts
    assert "step250 =" in result.text
    assert excerpt.end_line - excerpt.start_line < 60


def test_a_release_is_shown_what_earlier_releases_changed(workspace):
    assert not shown(workspace, "Release 1.1.0").excerpts[1:]
    commit(workspace, "Release 1.0.0", "CHANGELOG.md", "shop/__init__.py")
    commit(workspace, "Tidy the stock", "shop/stock.py")
    result = shown(workspace, "Release 1.1.0")
    assert "CHANGELOG.md:1-8\n# Changes" in result.text
    assert '__version__ = "1.0.0"' in result.text
    assert "CHANGELOG" not in shown(workspace, "Tidy the cart").text
    assert "CHANGELOG" not in shown(workspace, "Release 1.1.0", is_change=False).text


def test_history_shows_no_secret_or_ignored_file(workspace):
    write(workspace, {".env": "MODE=hush\n", "local.cfg": "hush\n"})
    commit(workspace, "Rotate settings", ".env", "local.cfg")
    write(workspace, {".gitignore": "local.cfg\n"})
    assert "hush" not in shown(workspace, "Rotate settings").text


def test_a_model_without_tools_gets_the_best_matches_only_when_search_is_unsure(workspace):
    def paths(question):
        return {each.path for each in gather(question, workspace, tokens=900, is_change=False).excerpts}

    assert paths("What does total_price return?") == {"shop/cart.py"}
    assert paths("Why is an item sometimes slow or missing?")
