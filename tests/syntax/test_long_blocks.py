"""In Python, an edit can break a distant statement of the same function, loop or call."""

import pytest

from app.project.workspace import changed_parts, new_syntax_error


def long_block(head, distant, item="    step({n})\n", tail=""):
    filler = ["".join(item.format(n=f"{half}{n}") for n in range(4_000)) for half in "ab"]
    return f"{head}{filler[0]}{distant}{filler[1]}{tail}"


@pytest.mark.parametrize(
    ("before", "old", "new"),
    [
        (long_block("async def run():\n", "    await pause()\n"), "async def", "def"),
        (long_block("async def run(\n    a,\n) -> None:\n", "    await pause()\n"), "async def", "def"),
        (long_block("def run():\n", "    return 1\n"), "def run():", "class Run:"),
        (long_block("def run():\n    x = 1\n", "    def inner():\n        nonlocal x\n"), "x = 1", "y = 1"),
        (long_block("def run():\n", "    print(x)\n", tail="    pass\n"), "pass", "global x"),
        (long_block("async def run():\n", "    return 1\n", tail="    pass\n"), "pass", "yield"),
        (long_block("for x in y:\n", "    if x: break\n"), "for x in y", "if y"),
        (long_block("T = dict(\n", "    key=1,\n", "    {n}=1,\n", "    last=1,\n)\n"), "last", "key"),
        (
            long_block("class A:\n  async def run(self):\n   if x:\n", "    await pause()\n"),
            "async def",
            "def",
        ),
    ],
    ids=["await", "long head", "return", "nonlocal", "global", "yield", "break", "keyword", "method"],
)
def test_an_edit_that_breaks_a_distant_statement_is_found(before, old, new):
    assert new_syntax_error("a.py", before, before.replace(old, new))
    assert new_syntax_error("a.py", before, f"{before}\nextra = 1\n") is None


def test_a_long_function_that_the_edit_does_not_touch_is_still_left_out():
    others = "".join(f"def f{n}():\n    return {n}\n" for n in range(200))
    before = others + long_block("def run():\n", "    distant()\n") + others + "x = 1\n"
    assert "distant" not in changed_parts("a.py", before, before.replace("x = 1", "x = 2"))[1]
