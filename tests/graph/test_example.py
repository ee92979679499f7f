"""A task in words and a capable model, which makes the change itself. The user's example checks it."""

import pytest

from app.prompts import witness
from tests.support.files import write
from tests.support.script import ACCEPT, DONE, call, plan, replace, run
from tests.support.shop import BOUND, IN_WORDS, debug, lay_out
from tests.support.shop import TESTS as OF_PRICES
from tests.support.stages import at, stage_of, text_of

TESTS = f"import shop.rates\n{OF_PRICES}"
FIX = replace("shop/rates.py", "> 100", ">= 100")
NO_FIX = replace("shop/rates.py", "return 0", "return 0 * amount")
IN_PROSE = ">>> total([100], True)\n100\n\nA basket at the limit is owed its ten off too."


def drafted(line):
    return at("witness", f"```python\ndef test_total_example():\n    {line}\n```")


@pytest.fixture
def shop(workspace):
    return lay_out(workspace, TESTS)


@pytest.fixture(autouse=True)
def capable(model):
    model.show = {"model_info": {"general.parameter_count": 30_000_000_000}}
    model.script = [at("explore", "The bound.")]


def test_with_no_example_it_gets_a_hint_and_is_not_led(shop, model):
    model.replies(plan("shop/prices.py"))
    ran = debug(IN_WORDS, "yes", "no")
    assert witness.HINT.format(path="tests/test_prices.py") in text_of(model.requests[-1])
    assert ran.questions[1]["plan"]["files_to_change"] == ["shop/prices.py"]


def test_if_it_begins_with_a_test_it_is_told_where_that_points_and_no_other_is_added(shop, model):
    new = "def test_limit():\n    assert total([100], True) == 90\n\n\ndef test_label():"
    model.replies(plan("tests/test_prices.py", "shop/rates.py"))
    model.replies(replace("tests/test_prices.py", "def test_label():", new), DONE, FIX, DONE, ACCEPT)
    ran = debug(BOUND)
    assert "shop/rates.py::discount" in model.prompt("edit", 2).rpartition("look first at")[2]
    assert ran.done["proved_by"] == ["tests/test_prices.py::test_limit"]


@pytest.mark.parametrize("where", ["files_to_change", "new_files"])
def test_a_test_that_it_lists_last_is_still_written_first_and_traced(shop, model, where):
    planned = plan("shop/rates.py")
    planned[where] = [*planned.get(where, []), "tests/test_limit.py"]
    code = "from shop.prices import total\n\n\ndef test_limit():\n    assert total([100], True) == 90\n"
    model.replies(planned, call("write_file", path="tests/test_limit.py", content=code), DONE)
    model.replies(FIX, DONE, ACCEPT)
    ran = debug(BOUND)
    assert ran.of("plan")[0]["plan"]["files_to_change"] == ["tests/test_limit.py", "shop/rates.py"]
    assert "shop/rates.py::discount" in model.prompt("edit", 2).rpartition("look first at")[2]
    assert ran.done["proved_by"] == ["tests/test_limit.py::test_limit"]


def test_it_spells_out_a_result_that_the_user_gave_in_prose(shop, model):
    model.replies(plan("shop/rates.py"), drafted("assert total([100], True) == 90"), FIX, DONE, ACCEPT)
    ran = debug(IN_PROSE)
    told = model.prompt("edit").partition("example fails")[2]
    assert "shop/rates.py::discount" in told and "You wrote what it expects" in told
    assert (ran.status, ran.done["proved_by"]) == ("passed", ["tests/test_prices.py::test_total_example"])


@pytest.mark.parametrize(("output", "is_warned"), [("100\n", True), ("", False)])
def test_it_is_warned_against_expecting_the_output_that_the_task_shows(shop, model, output, is_warned):
    model.replies(plan("shop/rates.py"), drafted("assert total([100], True) == 90"), FIX, DONE, ACCEPT)
    debug(f">>> total([100], True)\n{output}\nA basket at the limit gets its tenth off too.")
    assert ("as the wrong result" in model.prompt("witness")) == is_warned
    assert ("shows 100 as" in model.prompt("witness")) == is_warned


def test_the_question_about_the_result_begins_as_the_plan_did_so_that_the_cache_holds(shop, model):
    model.replies(plan("shop/rates.py"), drafted("assert total([100], True) == 90"), FIX, DONE, ACCEPT)
    debug(IN_PROSE)
    planning, asking = (
        next(each for each in model.requests if stage_of(each) == stage) for stage in ("plan", "witness")
    )
    assert asking["tools"] == planning["tools"]
    assert text_of(asking).startswith(text_of(planning))


def test_a_result_that_it_got_wrong_costs_no_fix_and_is_not_laid_at_the_users_door(shop, model):
    model.replies(plan("shop/rates.py"), drafted("assert total([100], True) == 80"), FIX, DONE, DONE, ACCEPT)
    ran = debug(IN_PROSE)
    assert (ran.status, ran.done["changed_files"]) == ("unchecked", ["shop/rates.py"])
    assert ran.done["not_checked"][-1].startswith("the model's test of your example, which still fails")
    assert (shop / "tests/test_prices.py").read_text() == TESTS


@pytest.mark.parametrize("reply", [drafted("assert total([100], True) == 100"), at("witness", "I cannot.")])
def test_after_one_useless_draft_it_goes_on_with_no_test(shop, model, reply):
    model.replies(plan("shop/rates.py"), reply, FIX, DONE, ACCEPT)
    ran = debug(IN_PROSE)
    assert "example fails" not in model.prompt("edit")
    assert (ran.done["changed_files"], ran.done["proved_by"]) == (["shop/rates.py"], [])


def test_a_call_that_a_request_only_mentions_is_no_example(shop, model):
    model.replies(plan("shop/rates.py"))
    ran = run("Log each discount, as in `total([200], True)`.", "no", task_type="editing")
    assert ran.of("plan")[0]["plan"]["files_to_change"] == ["shop/rates.py"]


def test_the_example_is_traced_before_its_work_and_proves_it_afterwards(shop, model):
    def fix(request):
        assert (shop / "tests/test_prices.py").read_text() == TESTS
        return FIX

    model.replies(plan("shop/rates.py"), fix, DONE, ACCEPT)
    ran = debug(BOUND)
    told = model.prompt("edit").partition("example fails")[2]
    assert "assert 100 == 90" in told and "shop/rates.py::discount" in told
    assert (ran.status, ran.done["proved_by"]) == ("passed", ["tests/test_prices.py::test_total_example"])
    assert (shop / "tests/test_prices.py").read_text().count("total([100], True) == 90") == 1


def test_a_change_that_misses_the_example_is_sent_back_with_the_failure(shop, model):
    model.replies(plan("shop/rates.py"), NO_FIX, DONE, FIX, DONE, ACCEPT)
    ran = debug(BOUND)
    assert "assert 100 == 90" in model.prompt("edit", 2).rpartition("not right yet")[2]
    assert (ran.status, ran.done["not_checked"]) == ("passed", [])
    assert (shop / "tests/test_prices.py").read_text().count("total([100], True) == 90") == 1


def test_an_example_that_is_never_met_costs_no_change_but_the_run_is_not_passed(shop, model):
    model.replies(plan("shop/rates.py"), NO_FIX, DONE, DONE, ACCEPT)
    ran = debug(BOUND)
    assert (ran.status, ran.done["changed_files"]) == ("unchecked", ["shop/rates.py"])
    assert "your example, which still fails" in ran.done["not_checked"][-1]
    assert (shop / "tests/test_prices.py").read_text() == TESTS


def test_a_failing_example_outranks_its_word_that_nothing_needs_changing(shop, model):
    model.replies(plan("shop/rates.py"), call("conclude", outcome="no_change", reason="It is right."))
    ran = debug(BOUND)
    assert ran.status == "failed" and "your example fails" in ran.done["summary"]
    assert (shop / "tests/test_prices.py").read_text() == TESTS


def test_it_can_still_edit_the_test_file_that_the_example_joins(shop, model):
    more = replace("tests/test_prices.py", "== 20\n", "== 20\n    assert total([], True) == 0\n")
    model.replies(
        plan("shop/rates.py", tests_to_update=["tests/test_prices.py"]), FIX, DONE, more, DONE, ACCEPT
    )
    assert run(BOUND, task_type="editing").status == "passed"
    text = (shop / "tests/test_prices.py").read_text()
    assert "total([], True) == 0" in text and "total([100], True) == 90" in text


def test_it_cannot_overwrite_the_test_file_that_only_code_has_read(shop, model):
    overwrite = call("write_file", path="tests/test_prices.py", content=f"{TESTS}# more\n")
    write(shop, {"tests/test_prices.py": TESTS + "# a long note\n" * 3000})
    model.replies(plan("shop/rates.py"), overwrite, FIX, DONE, ACCEPT)
    assert debug(BOUND).of("tool_error")
    assert (shop / "tests/test_prices.py").read_text().count("# a long note") == 3000


def test_an_example_that_passes_already_is_left_out(shop, model):
    model.replies(plan("shop/rates.py"), FIX, DONE, ACCEPT)
    ran = debug("`total([20], True)` should give 20, and a basket at the limit a discount.")
    assert "it passes on the code as it is" in ran.text("notice")
    assert ran.done["changed_files"] == ["shop/rates.py"]


def test_a_check_that_could_not_run_before_either_is_not_put_to_the_model(shop, model):
    write(shop, {"Makefile": "lint:\n\tno-such-linter .\n"})
    model.replies(plan("shop/rates.py"), NO_FIX, DONE, FIX, DONE, ACCEPT)
    ran = debug(BOUND)
    assert any("could not run" in each["summary"] for each in ran.of("check") if each["stage"] == "after")
    assert "pytest says" in model.prompt("edit", 2)
    assert "make lint says" not in model.prompt("edit", 2)
