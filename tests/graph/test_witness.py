"""A task in words, a weak model, and the test that is written first to steer by."""

import shutil

import pytest

from tests.support.files import write
from tests.support.script import ACCEPT, SMALL, plan, run
from tests.support.shop import BOUND, IN_WORDS, PRICES, RATES, TESTS, debug, lay_out
from tests.support.stages import at, stage_of, text_of

UNITTEST = """\
import unittest

from shop.prices import total


class Totals(unittest.TestCase):
    def test_total(self):
        self.assertEqual(total([60, 60], True), 110)
        self.assertEqual(total([20], True), 20)


if __name__ == "__main__":
    unittest.main()
"""
CAPITAL = "\n    assert label('big box') == 'Big box'\n"


@pytest.fixture(autouse=True)
def weak(model):
    model.capabilities, model.show = ["completion"], SMALL


@pytest.fixture
def shop(workspace):
    return lay_out(workspace)


def drafts(*bodies):
    return [at("witness", f"_as_wanted():{body}") for body in bodies]


def going_on(**endings):
    """A model that ends a line which starts with one of these words, and has no other idea."""

    def reply(request):
        start = request["messages"][-1]["content"].rpartition("\n")[2].strip()
        return endings.get(start.removeprefix("def ").partition("(")[0], " None")

    return [at("rewrite", reply)] * 60


def test_an_example_in_the_task_and_a_wrong_bound_need_no_model(shop, model):
    ran = debug(BOUND)
    assert ran.status == "passed"
    assert not model.requests
    assert (shop / "shop/rates.py").read_text() == RATES.replace("> 100", ">= 100")
    assert (shop / "shop/prices.py").read_text() == PRICES
    added = (shop / "tests/test_prices.py").read_text().removeprefix(TESTS)
    assert added.endswith("():\n    assert total([100], True) == 90\n")
    [test] = ran.done["proved_by"]
    assert test.rpartition("::")[2] in added
    assert f"Mini Cursor wrote {test}" in ran.done["summary"]


def test_the_plan_names_the_test_file_and_nothing_is_written_before_the_yes(shop, model):
    def refuse(question):
        assert question["plan"]["files_to_change"] == ["shop/prices.py", "tests/test_prices.py"]
        assert "a test of the task is written in tests/test_prices.py" in question["summary"]
        return "no"

    assert debug(BOUND, "yes", refuse).status == "rejected"
    assert (shop / "tests/test_prices.py").read_text() == TESTS


def test_a_fault_in_a_file_beyond_the_plan_needs_another_yes(shop, model):
    model.script = [*going_on()]
    ran = debug(BOUND, "yes", "yes", "no")
    assert ran.kinds[:3] == ["trust", "plan", "write"]
    assert "Not in the plan: shop/rates.py" in ran.questions[2]["summary"]
    assert (shop / "shop/rates.py").read_text() == RATES


def test_a_unittest_project_gets_a_test_case(shop, model, monkeypatch):
    (shop / "pytest.ini").unlink()
    write(shop, {"tests/__init__.py": "", "tests/test_prices.py": UNITTEST})
    monkeypatch.setenv("MINI_CURSOR_TEST_COMMAND", "python -m unittest")
    ran = debug(BOUND)
    assert ran.status == "passed"
    assert ran.done["proved_by"]
    text = (shop / "tests/test_prices.py").read_text()
    assert text.count("(unittest.TestCase):") == 2
    assert text.endswith('\n\n\nif __name__ == "__main__":\n    unittest.main()\n')


def test_the_model_writes_the_test_and_then_the_line_without_seeing_those_below(shop, model):
    model.script = [*drafts(CAPITAL), *going_on(**{"return": ' " ".join(words).capitalize()'})]
    ran = debug(IN_WORDS)
    assert ran.status == "passed"
    assert (shop / "shop/prices.py").read_text() == PRICES.replace("(words)", "(words).capitalize()")
    asked = [text_of(request) for request in model.requests if stage_of(request) == "rewrite"]
    assert "# This was wrong: words = text.split()" in asked[0]
    assert 'return " ".join' not in asked[0]
    assert ran.done["proved_by"] == ["tests/test_prices.py::test_as_wanted"]


def test_a_witness_may_take_the_projects_fixtures_and_is_shown_how_the_code_is_called(shop, model):
    write(shop, {"conftest.py": "import pytest\n\n\n@pytest.fixture\ndef box():\n    return 'big box'\n"})
    body = "\n    self.assertEqual(label(box), 'Big box')\n"
    model.script = [*drafts(body), *going_on(**{"return": ' " ".join(words).capitalize()'})]
    assert debug(IN_WORDS).status == "passed"
    text = (shop / "tests/test_prices.py").read_text()
    assert text.endswith("def test_as_wanted(box):\n    assert label(box) == 'Big box'\n")
    assert "def label(text)" in text_of(model.requests[0])
    assert "def test_label():" in text_of(model.requests[0])


def test_a_missing_guard_needs_no_model(shop, model):
    write(shop, {"shop/rates.py": f"{RATES}\n\ndef mean(prices):\n    return sum(prices) / len(prices)\n"})
    ran = debug("`mean([])` crashes. It should return None.")
    assert ran.status == "passed"
    assert not model.requests
    assert "    if not prices:\n        return None\n    return sum" in (shop / "shop/rates.py").read_text()


@pytest.mark.parametrize(
    ("line", "is_taken"), [(" amount >= 100:", True), (" amount < 100:", False), (" amount > 99.5:", False)]
)
def test_with_no_witness_a_line_needs_a_rule_the_model_and_the_tests_to_agree(shop, model, line, is_taken):
    model.script = [*drafts(*["\n    assert True\n"] * 4), *going_on(**{"if": line}), ACCEPT]
    ran = debug("Fix discount: a basket that is just at the limit gets none.")
    assert (shop / "shop/rates.py").read_text().count(f"if{line}") == is_taken
    assert (ran.status == "unchecked") == is_taken
    assert not ran.done["proved_by"]
    assert (shop / "tests/test_prices.py").read_text() == TESTS


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("\n    assert label('big') == 'big'\n", "it passes on the code as it is"),
        ("\n    assert shorten('big') == 'Big'\n", "it uses a name that the project does not have"),
        ("\n    assert label('big', 2) == 'Big'\n", "it fails for a reason of its own (TypeError"),
        ("\n    with pytest.raises(Exception):\n        label('big')\n", "it wants an error that the task"),
        ("\n    while label('big'):\n        pass\n", "it does not end"),
        ("\n    open('out.txt', 'w').close()\n    assert not label('a')\n", "out.txt changed while it ran"),
    ],
)
def test_a_draft_that_does_not_show_the_task_is_taken_back_with_the_reason(shop, model, body, reason):
    model.script = [*drafts(body, CAPITAL), *going_on(**{"return": ' " ".join(words).capitalize()'})]
    ran = debug(IN_WORDS)
    assert f"Draft 1 of a test is of no use: {reason}" in ran.text("notice")
    assert ran.status == "passed"
    assert sorted(ran.done["changed_files"]) == ["shop/prices.py", "tests/test_prices.py"]
    assert (shop / "tests/test_prices.py").read_text().count("def test") == 3
    assert not (shop / "out.txt").exists()


def test_a_draft_ends_at_its_first_failure_and_does_not_state_the_fault_as_right(shop, model):
    body = f"\n    assert label('big box') == 'big box'{CAPITAL}    assert label('') == '?'\n"
    model.script = [*drafts(body), *going_on(**{"return": ' " ".join(words).capitalize()'})]
    assert debug(IN_WORDS).status == "passed"
    assert (shop / "tests/test_prices.py").read_text().endswith(f"():{CAPITAL}")


def test_a_candidate_that_knows_only_the_example_is_not_taken(shop, model):
    cheat = " = text.split()\n    if text == 'big box':\n        return 'Big box'\n"
    model.script = [*drafts(CAPITAL), *going_on(words=cheat), ACCEPT]
    ran = debug(IN_WORDS)
    assert ran.status != "passed"
    assert "Big box" not in (shop / "shop/prices.py").read_text()


def test_a_witness_that_nothing_passes_is_dropped_and_what_it_showed_is_told(shop, model):
    model.script = [*drafts(CAPITAL), *going_on(), ACCEPT]
    ran = debug(IN_WORDS)
    assert (shop / "tests/test_prices.py").read_text() == TESTS
    assert not ran.done["proved_by"]
    [lesson] = [gap for gap in ran.done["not_checked"] if "no candidate passed" in gap]
    assert "label('big box') == 'Big box'" in lesson
    assert "shop/prices.py::label" in lesson


def test_an_edit_that_follows_a_dropped_witness_is_not_called_passed(shop, model):
    def reply(request):
        begun = request["messages"][-1]["content"]
        return "(text):\n    return ' '.join(text.split())\n" if begun.endswith("def label") else " None"

    model.script = [*drafts(CAPITAL), *[at("rewrite", reply)] * 60, ACCEPT]
    ran = run("Change label so that its first letter becomes a capital.", task_type="editing")
    assert (ran.status, ran.done["changed_files"]) == ("unchecked", ["shop/prices.py"])
    assert "was dropped" in ran.done["summary"]


@pytest.mark.parametrize("guess", [" 1000", " '990'"], ids=["the fault", "the wrong type"])
def test_where_the_model_cannot_spell_the_result_one_that_the_task_speaks_of_wins_unproved(
    shop, model, guess
):
    write(shop, {"shop/rates.py": RATES.replace("> 100", "> 1000")})
    write(
        shop, {"tests/test_prices.py": TESTS.replace("[60, 60], True) == 110", "[600, 600], True) == 1190")}
    )
    tests = (shop / "tests/test_prices.py").read_text()
    model.script = [at("witness", guess), ACCEPT]
    ran = debug(">>> total([1000], True)\n1000\n\nThe leaflet promises a member 990 for that.")
    assert (shop / "shop/rates.py").read_text() == RATES.replace("> 100", ">= 1000")
    assert (ran.status, ran.done["proved_by"]) == ("unchecked", [])
    assert "`total([1000], True)` gave 1000 and now gives 990" in ran.done["not_checked"][-1]
    assert (shop / "tests/test_prices.py").read_text() == tests


def test_a_result_that_the_task_speaks_of_does_not_outweigh_a_broken_test(shop, model):
    model.script = [at("witness", " 110"), *going_on(), ACCEPT]
    ran = debug(">>> total([60, 60], True)\n110\n\nThe till says 130.")
    assert any("amount += discount" in each["diff"] for each in ran.of("diff"))
    assert "amount -= discount" in (shop / "shop/prices.py").read_text()
    assert "now gives" not in " ".join(ran.done["not_checked"])


def test_if_nothing_meets_the_users_own_example_the_run_fails_and_says_where_to_look(shop, model):
    model.script = [*going_on()]
    ran = debug("`label('big box')` should give 'Big box'.")
    assert (ran.status, ran.done["changed_files"]) == ("failed", [])
    assert "label('big box') == 'Big box'" in ran.done["summary"]
    assert "shop/prices.py::label" in ran.done["summary"]
    assert (shop / "tests/test_prices.py").read_text() == TESTS


def test_after_an_example_with_no_result_the_model_begins_with_an_assertion(shop, model):
    model.script = [
        at("witness", " name == 'Big box'\n"),
        *going_on(**{"return": " text.capitalize()"}),
        ACCEPT,
    ]
    debug("After `name = label('big box')` its first letter is no capital.")
    assert model.requests[0]["messages"][-1]["content"].endswith("name = label('big box')\n    assert")


def test_a_method_that_is_called_without_its_object_is_not_written_as_a_new_function(shop, model):
    write(shop, {"shop/cart.py": "class Cart:\n    def shout(self, text):\n        return text\n"})
    bare = "\n    assert shout(label('big')) == 'Big'\n"
    model.script = [*drafts(bare, CAPITAL), *going_on(**{"return": ' " ".join(words).capitalize()'})]
    ran = debug("Fix label, which shout relies on: its first letter must become a capital.")
    assert "Draft 1 of a test is of no use: it uses a name" in ran.text("notice")
    assert "def shout" not in (shop / "shop/prices.py").read_text()


def test_a_new_function_must_pass_every_assertion_of_its_witness(shop, model):
    write(shop, {"tests/test_rates.py": "from shop import rates\n\n\ndef test_it():\n    assert rates\n"})
    body = "\n    assert surcharge(0) == 0\n    assert surcharge(50) == 10\n"
    wrong, right = (at("rewrite", f"amount):\n    return {value}\n") for value in ("amount", "amount // 5"))
    model.script = [*drafts(body), wrong, right]
    ran = run("Beside discount, add surcharge, which gives a fifth.", task_type="editing")
    assert ran.done["proved_by"], ran.of("plan")
    assert (shop / "shop/rates.py").read_text().endswith("return amount // 5\n")


def test_a_function_that_does_not_exist_yet_is_written_and_exported(shop, model):
    write(shop, {"tests/test_rates.py": "from shop import rates\n\n\ndef test_it():\n    assert rates\n"})
    model.script = [*going_on(surcharge="amount):\n    return amount // 5\n")]
    ran = run("Beside discount, add surcharge: `surcharge(50)` should give 10, a fifth.", task_type="editing")
    assert ran.status == "passed"
    text = (shop / "shop/rates.py").read_text()
    assert text.startswith('__all__ = ["discount", "surcharge"]')
    assert text.endswith("\n\n\ndef surcharge(amount):\n    return amount // 5\n")
    assert ran.done["proved_by"]


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
@pytest.mark.parametrize("is_module", [True, False])
def test_javascript_gets_a_witness_in_the_style_of_its_tests(workspace, model, is_module):
    source = (
        "function fee(amount) {\n  return amount > 100 ? 0 : 5;\n}\n\nfunction name() {\n  return 1;\n}\n"
    )
    heading = (
        'import assert from "node:assert";\nimport test from "node:test";\nimport { name } from "./fee.js";\n'
        if is_module
        else 'const assert = require("node:assert");\nconst test = require("node:test");\n'
        'const { name } = require("./fee.js");\n'
    )
    kind = "module" if is_module else "commonjs"
    files = {
        "package.json": f'{{"type": "{kind}", "scripts": {{"test": "node --test"}}}}',
        "fee.js": source + ("export { fee, name };\n" if is_module else "module.exports = { fee, name };\n"),
        "fee.test.js": f'{heading}\ntest("name", () => {{\n  assert.equal(name(), 1);\n}});\n',
    }
    write(workspace, files)
    ran = debug("`fee(100)` should be 0")
    assert ran.status == "passed"
    assert ran.done["proved_by"]
    assert "amount >= 100" in (workspace / "fee.js").read_text()
    assert "  assert.deepStrictEqual(fee(100), 0);\n});\n" in (workspace / "fee.test.js").read_text()


def test_with_the_setting_off_no_test_is_planned(shop, model, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_WITNESS", "false")
    model.script = [plan("shop/prices.py")]
    ran = debug(BOUND, "yes", "no")
    assert ran.questions[1]["plan"]["files_to_change"] == ["shop/prices.py"]


def test_a_save_to_the_test_file_while_a_draft_runs_is_kept(shop, model):
    """The draft itself stands for the user: it saves a file that it does not name."""
    saves = "\n    with open(__file__, 'r+') as file:\n        text = file.read()\n        file.seek(0)\n"
    saves += "        file.write('# mine\\n' + text)\n"
    model.script = [
        *drafts(saves + CAPITAL[1:], CAPITAL),
        *going_on(**{"return": " text.capitalize()"}),
        ACCEPT,
    ]
    ran = debug(IN_WORDS)
    assert "tests/test_prices.py changed while it ran" in ran.text("notice")
    text = (shop / "tests/test_prices.py").read_text()
    assert text.startswith(f"# mine\n{TESTS}")
    assert "file.seek" not in text


def test_a_dropped_witness_is_taken_out_around_a_save_of_the_users(shop, model):
    file = shop / "tests/test_prices.py"

    def save(request):
        file.write_text("# mine\n" + file.read_text())
        return " None"

    model.script = [*drafts(CAPITAL), at("rewrite", save), *going_on(), ACCEPT]
    ran = debug(IN_WORDS)
    assert file.read_text() == f"# mine\n{TESTS}"
    assert "tests/test_prices.py" not in ran.done["changed_files"]
