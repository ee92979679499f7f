"""A small project with faults that none of its tests shows."""

from .files import write
from .script import run

PRICES = '''\
from shop.rates import discount


def total(prices, member):
    """What the basket costs."""
    amount = sum(prices)
    if member:
        amount -= discount(amount)
    return amount


def label(text):
    words = text.split()
    return " ".join(words)
'''
RATES = """\
__all__ = ["discount"]


def discount(amount):
    if amount > 100:  # large baskets only
        return 10
    return 0
"""
TESTS = """\
from shop.prices import label, total


def test_total():
    assert total([60, 60], True) == 110
    assert total([20], True) == 20


def test_label():
    assert label("Big  box") == "Big box"
"""
BOUND = ">>> total([100], True)\n100\n\nThat is wrong, it should be 90."
IN_WORDS = "Fix label: its first letter must become a capital."


def lay_out(folder, tests=TESTS):
    files = {"shop/__init__.py": "", "shop/prices.py": PRICES, "shop/rates.py": RATES}
    write(folder, files | {"tests/test_prices.py": tests, "pytest.ini": "[pytest]\npythonpath = .\n"})
    return folder


def debug(task, *answers):
    return run(task, *answers, task_type="debugging")
