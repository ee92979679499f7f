import pytest

from app.services import intent


@pytest.mark.parametrize(
    ("request_text", "route"),
    [
        ("Thanks, that worked!", "chat"),
        ("Where is the retry limit set?", "analysis"),
        ("why do the tests fail?", "analysis"),
        ("Can you fix the crash on start?", "debugging"),
        ("Why does save() crash? Fix it.", None),
        ("make the tests pass", "debugging"),
        ("Fix the typo in the README", "editing"),
        ("Add a test that fails on empty input", "editing"),
        ("please rename load to read", "refactoring"),
        ('Traceback (most recent call last):\n  File "a.py", line 1', "debugging"),
        ("the totals look odd", None),
    ],
)
def test_code_settles_only_the_plain_routes(request_text, route):
    assert (intent.plain_route(request_text) or [None])[0] == route


@pytest.mark.parametrize(
    ("request_text", "names"),
    [
        ("Please rename the function `getUser()` to `fetchUser` everywhere.", ("getUser", "fetchUser")),
        ("rename Cart.total in shop/cart.py to amount", ("Cart.total", "amount")),
        ("rename load to read and add a docstring", None),
        ("rename old.py to new.py", None),
    ],
)
def test_a_rename_is_taken_literally_only_when_it_is_all_that_is_asked(request_text, names):
    assert intent.rename_in(request_text) == names
