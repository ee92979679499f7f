"""What the tests of the page do in a browser."""

import pytest

from tests.support.script import ACCEPT, DONE, plan, replace

expect = pytest.importorskip("playwright.sync_api").expect
TWO_EDITS = [plan("a.py", "b.py"), replace("a.py", "1", "2"), replace("b.py", "1", "2"), DONE, ACCEPT]


def task_box(page):
    return page.get_by_role("textbox", name="Task", exact=True)


def send(page, task):
    task_box(page).fill(task)
    page.keyboard.press("Enter")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def approve(page, task, *, trusting=False):
    """`trusting` allows the project's tests first."""
    send(page, task)
    if trusting:
        button(page, "Approve").click()
    page.locator(".plan").get_by_role("button", name="Approve", exact=True).click()


def ask(page, task):
    answered = page.locator("[data-status=answered]")
    before = answered.count()
    send(page, task)
    expect(answered).to_have_count(before + 1)
    expect(button(page, "Send")).to_be_visible()


def copied(page, block):
    block.get_by_role("button", name="Copy").click()
    expect(block.get_by_role("button", name="Copied")).to_be_visible()
    return page.evaluate("navigator.clipboard.readText()")


def held_requests(page, pattern):
    """Requests that match wait in the list until the test lets them go on."""
    held = []
    page.route(pattern, lambda route: held.append(route))
    return held
