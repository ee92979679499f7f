"""With no path and no `--all`, pytest runs only the everyday tier: the tests that are not marked `slow`."""

import pytest


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="run the slow tests too")


def pytest_collection_modifyitems(config, items):
    if config.getoption("all") or config.args_source != pytest.Config.ArgsSource.TESTPATHS:
        return
    slow = {item for item in items if item.get_closest_marker("slow")}
    config.hook.pytest_deselected(items=list(slow))
    items[:] = [item for item in items if item not in slow]
