"""A model with tools that prints the new code and calls none."""

import pytest

from tests.support.files import write
from tests.support.script import ACCEPT, DONE, plan, replace, run
from tests.support.stages import at

pytestmark = pytest.mark.usefixtures("loop")
CART = '''\
def fee(amount):
    """What delivery costs."""
    return 5


class Cart:
    def size(self):
        count = len(self.items)
        return count

    def clear(self):
        self.items = []


class Bag:
    def clear(self):
        self.items = ()
'''
FREE = "def fee(amount):\n    return 0\n"
SIZE = "def size(self):\n    return 1\n"
ONE = CART.replace("count = len(self.items)\n        return count", "return 1")


def printed(*blocks):
    return "Here it is:\n" + "".join(f"```python\n{block}```\nDone.\n" for block in blocks)


@pytest.mark.parametrize(
    ("reply", "result"),
    [
        (printed(FREE), CART.replace("return 5", "return 0")),
        (
            printed("def fee(amount):\n    return 5\n", f"{FREE}\nprint(fee(1))\n"),
            CART.replace("return 5", "return 0"),
        ),
        (printed(SIZE), ONE),
        (printed("    def size(self):\n        return 1\n"), ONE),
        (printed("class Cart:\n    def size(self):\n        return 1\n"), ONE),
    ],
    ids=["no docstring", "before and after", "a bare method", "indented", "part of its class"],
)
def test_a_new_version_of_one_function_is_taken_as_the_edit(workspace, model, reply, result):
    write(workspace, {"cart.py": CART})
    model.replies(plan("cart.py"), reply, ACCEPT)
    ran = run("Change the delivery rules")
    assert (workspace / "cart.py").read_text() == result
    assert "taken as its edit" in ran.text("notice")
    assert "rewrite" not in model.stages


@pytest.mark.parametrize(
    "reply",
    [
        printed("def clear(self):\n    self.items = None\n"),
        printed(FREE, SIZE),
        printed("def size(self):\n    # ... existing code ...\n    return 1\n"),
        printed("def size(self):\n    ...\n"),
        printed(FREE).removesuffix("```\nDone.\n"),
    ],
    ids=["two have that name", "two functions", "a part is left out", "dots alone", "cut off"],
)
def test_anything_less_plain_is_left_to_the_rewrite(workspace, model, reply):
    write(workspace, {"cart.py": CART})
    model.replies(
        plan("cart.py"), reply, at("rewrite", printed(CART.replace("return 5", "return 7"))), ACCEPT
    )
    assert "focused rewrite takes over" in run("Change the delivery rules").text("notice")
    assert (workspace / "cart.py").read_text() == CART.replace("return 5", "return 7")


def test_the_rewrite_takes_over_at_once_and_keeps_the_start_of_the_prompt(workspace, model):
    write(workspace, {"cart.py": CART, "rates.py": "RATE = 1\n"})
    model.replies(plan("cart.py", "rates.py"), printed("return 7\n"))
    model.replies(*(at("rewrite", printed(code)) for code in (CART.replace("5", "7"), "RATE = 2\n")), ACCEPT)
    ran = run("Change the delivery rules")
    assert ran.done["changed_files"] == ["cart.py", "rates.py"]
    assert model.stages.count("edit") == 1
    edit, rewrite = (model.requests[model.stages.index(stage)] for stage in ("edit", "rewrite"))
    assert rewrite["tools"] == edit["tools"]
    assert rewrite["messages"][: len(edit["messages"])] == edit["messages"]


def test_a_quotation_that_shows_why_a_file_needs_no_change_keeps_the_tool_loop(workspace, model):
    write(workspace, {"cart.py": CART, "rates.py": "RATE = 1\n"})
    model.replies(
        plan("cart.py", "rates.py"), printed("return 5\n"), replace("rates.py", "1", "2"), DONE, ACCEPT
    )
    assert run("Change the delivery rules").done["changed_files"] == ["rates.py"]
    assert "rewrite" not in model.stages
