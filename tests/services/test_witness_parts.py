"""What code contributes to a witness and to its candidates, with no model."""

import pytest

from app.services.rewrite.functions import function_in
from app.services.rewrite.mutations import guards, mutations
from app.services.rewrite.shrinking import smaller_first
from app.services.witness.examples import Example, example_in
from app.services.witness.reasons import Failure, why_not
from app.services.witness.results import fit
from app.services.witness.special_cases import special_case


@pytest.mark.parametrize(
    ("task", "example"),
    [
        (">>> b = Box(2)\n>>> b.area()\n3\n\nI expected 4.", Example(["b = Box(2)"], "b.area()", "3", "4")),
        (
            ">>> b = Box(2)\r\n>>> b.area()\r\n3\r\n\r\nExpected 4.",
            Example(["b = Box(2)"], "b.area()", "3", "4"),
        ),
        (">>> half(1)\n0\n\nIt used to be 0, and should be 0.5.", Example([], "half(1)", "0", "0.5")),
        ("mean([]) crashes. It should return None.", Example([], "mean([])", "", "None")),
        ("`slug('A b')` must give `'a-b'`, as elsewhere", Example([], "slug('A b')", "", "'a-b'")),
        ("```python\nq = Queue()\nprint(q.peek())  # raises\n```", Example(["q = Queue()"], "q.peek()")),
        ("After `cart = Cart([1])` the total is off.", Example(["cart = Cart([1])"])),
        ("total(prices) is slow (about 3 s).", None),
        ("> Why is it so slow?\n\nAsked a user.", None),
    ],
)
def test_an_example_is_lifted_from_the_task(task, example):
    assert example_in(task, "a.py") == example


@pytest.mark.parametrize(
    ("task", "wanted"),
    [
        ("`mean([])` crashes. It should not return `None`, it should return `0`", "0"),
        ("`mean([])` crashes; it must never be 0", ""),
        ("`price(3)` used to return 10 and now crashes. It should return 12", "12"),
        ("`sign(1)` is fine, but `sign(-1)` should return -1", ""),
        ("I expect `size(1)` to return 4, as before", "4"),
        ("We want size(1) to be 'big'.", "'big'"),
        ("I don't want `size(1)` to return 0", ""),
        ("size(1) seems to return 0", ""),
        ("size(1) should be 1,000", ""),
        ("size(1) should be 1 / 2", ""),
        ("size(1) should return 3 items", ""),
        ("size(1) should return 3, 1", ""),
        ("size(1) should be [3, 1], not [1, 3].", "[3, 1]"),
    ],
)
def test_only_a_value_that_is_plainly_wanted_is_lifted(task, wanted):
    assert example_in(task, "a.py").wanted == wanted


def test_a_javascript_example_is_lifted_too():
    found = example_in("> const c = new Cart([]);\n> c.isEmpty();\nfalse\n\nIt should be true.", "a.js")
    assert found == Example(["const c = new Cart([]);"], "c.isEmpty()", "false", "true")


@pytest.mark.parametrize(
    ("failure", "is_right"),
    [
        (Failure(3, "assert 1 == 2", False), True),
        (Failure(3, "ZeroDivisionError: division by zero", True), True),
        (Failure(3, "ZeroDivisionError: division by zero", False), False),
        (Failure(3, "KeyError: 'size'", True), False),
        (Failure(3, "KeyError: 'default'", True), False),
        (Failure(3, "TypeError: mean() got an unexpected keyword argument 'default'", False), True),
        (Failure(3, "TypeError: mean() got an unexpected keyword argument 'safe'", False), False),
        (Failure(3, "AttributeError: 'Row' object has no attribute 'size'", False, "Row.size"), False),
    ],
)
def test_a_failure_counts_only_if_it_is_the_tasks(failure, is_right):
    task = "mean raises ZeroDivisionError on no data. Add an option `default`."
    assert (not why_not(failure, "mean(rows)", task)) == is_right


@pytest.mark.parametrize(
    ("task", "is_right"),
    [
        ("Some rows come back with size 0.", False),
        ("A Row has no size.", True),
        ("Add a size to rows.", True),
    ],
)
def test_a_missing_name_counts_only_if_the_task_asks_for_it(task, is_right):
    failure = Failure(3, "AttributeError: 'Row' object has no attribute 'size'", False, "Row.size")
    assert (not why_not(failure, "assert row.size == 1", task)) == is_right


@pytest.mark.parametrize(
    ("added", "is_special"),
    [
        ("if n == 1999:\n    return '2k'", True),
        ("if n in (1999, 2999): return '2k'", True),
        ("if n == 0:\n    return '2k'", False),
        ("if n > 999:\n    return f'{round(n / 1000)}k'", False),
    ],
)
def test_a_candidate_that_answers_only_the_example_is_spotted(added, is_special):
    old = "return str(n)"
    assert bool(special_case("assert short(1_999) == '2k'", old, f"{added}\n{old}")) == is_special


@pytest.mark.parametrize(
    ("path", "wrong", "right"),
    [
        ("a.py", "return size < limit  # why", "return size <= limit  # why"),
        ("a.py", "if limit: size = limit", "if limit is not None: size = limit"),
        ("a.py", "return size or limit", "return size if size is not None else limit"),
        ("a.py", "return size[1:]", "return size[0:]"),
        ("a.py", "return list(range(size))", "return list(range(size + 1))"),
        (
            "a.py",
            "return size.left_edge + size.left_edge + limit.right_edge",
            "size.left_edge + size.right_edge",
        ),
        ("a.py", "if size[limit]: return 1", "if size.get(limit): return 1"),
        ("a.py", r"return match(r'\d*$', size)", r"\d+$"),
        ("a.py", r"return match(r'\d*$', size)", r"\d*\Z"),
        ("a.py", "return size.split('.', 1)", "size.rsplit("),
        ("a.py", "return size.strip()", "size.lstrip("),
        ("a.py", "return size.weekday()", "size.isoweekday("),
        ("a.py", "return limit.match(size)", "limit.fullmatch("),
        ("a.js", "return size || limit;", "return size ?? limit;"),
        ("a.js", "if (!size) return limit;", "if (size == null) return limit;"),
    ],
)
def test_the_usual_slips_are_among_the_mutations(path, wrong, right):
    text = (
        f"def f(size, limit):\n    {wrong}\n"
        if path == "a.py"
        else f"function f(size, limit) {{\n  {wrong}\n}}\n"
    )
    function = function_in(
        {"kind": "symbol", "path": path, "name": "f", "start_line": 1, "end_line": 2}, text
    )
    assert any(right in code for code in mutations(function, [1]))


@pytest.mark.parametrize(
    ("path", "text", "assertion", "guard"),
    [
        ("a.py", "def f(rows):\n\treturn rows[0]\n", "assert f([]) == 0", "\tif not rows:\n\t\treturn 0\n"),
        ("a.py", "def f(n, rows):\n  return n\n", "assert f(1, None) is None", "if rows is None:\n"),
        ("a.js", "function f(rows) {\n  go();\n}\n", "expect(f([])).toEqual([]);", "=== 0) return [];"),
        ("a.py", "def f(rows):\n    return rows[0]\n", "assert f([]) == 42", None),
    ],
)
def test_a_guard_returns_only_a_plain_value_that_the_witness_wants(path, text, assertion, guard):
    region = {"kind": "symbol", "path": path, "name": "f", "start_line": 1, "end_line": 2}
    versions = list(guards(function_in(region, text), 1, assertion))
    assert any(guard in code for code in versions) if guard else not versions


def test_a_rewrite_is_tried_without_the_hunks_that_the_task_does_not_speak_of():
    old = "def f(a):\n    b = a\n    keep()\n    c = b\n    keep()\n    return c"
    new = old.replace("b = a", "b = abs(a)").replace("return c", "return (c)")
    assert smaller_first("a.py", old, new, "Use abs.") == [old.replace("b = a", "b = abs(a)"), new]


def test_a_body_that_was_copied_from_its_neighbour_gets_its_own_attribute():
    text = "def width(self):\n    return self._top\n\n\ndef grow(self):\n    self._width += 1\n"
    function = function_in(
        {"kind": "symbol", "path": "a.py", "name": "width", "start_line": 1, "end_line": 2}, text
    )
    assert "def width(self):\n    return self._width" in mutations(function, [1])


@pytest.mark.parametrize(
    ("told", "old", "new", "fits"),
    [
        ("It gives 1199, and a dozen hundreds are 1200.", "1199", "1200", True),
        ("It gives 1199, and a dozen hundreds are 1200.", "1199", "120", False),
        ("It gives 1199.", "1199", "1199", False),
        ("Version 2 gives 3.", "3", "2", False),
        ("At 09:05:30 it is wrong.", "time(21, 5, 30)", "time(9, 5, 30)", True),
        ('I set it to "*".', "'-'", "'*'", True),
        ('I set it to "*".', "'-'", "'+'", False),
        ("The rows [2,3] should stay.", "'rows = [1, 2, 3]'", "'rows = [2, 3]'", True),
        ("f(['a']) is wrong", "('b',)", "['b']", False),
        ("Order 7000 is lost.", "<Row at 0x7f10>", "<Row at 0x7000>", False),
        ("Anything", "1", "", False),
    ],
)
def test_a_result_fits_if_what_is_new_in_it_was_told(told, old, new, fits):
    assert bool(fit(told, old, new)) == fits
