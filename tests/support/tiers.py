"""With no path and no `--all`, pytest runs only the everyday tier, which takes about a minute."""

import pytest

SLOW = (
    "acp/",
    "benchmarks/test_real_suite",
    "checks/test_other_runners",
    "checks/test_python",
    "cli/test_chat",
    "cli/test_recovery",
    "cli/test_screen",
    "config/test_commands",
    "config/test_completion",
    "config/test_in_the_chat",
    "days_work/test_background",
    "days_work/test_front_ends",
    "graph/test_days_tasks",
    "graph/test_evidence",
    "graph/test_histories",
    "graph/test_proof",
    "graph/test_repair",
    "graph/test_rewrite",
    "graph/test_routes",
    "graph/test_stumbles",
    "graph/test_witness",
    "index/test_vectors",
    "setup/test_install",
    "setup/test_starter",
    "sharing/",
    "test_walkthrough",
    "tools/test_mcp_client",
    "tools/test_real_servers",
    "tools/test_user_tools",
    "web/",
    "workspace/test_crashes",
    "workspace/test_property",
)
"""The starts of the paths of tests that run other programs many times."""


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="run the slow tests too")


def pytest_collection_modifyitems(config, items):
    if config.getoption("all") or config.args_source != pytest.Config.ArgsSource.TESTPATHS:
        return
    slow = {item for item in items if item.nodeid.removeprefix("tests/").startswith(SLOW)}
    config.hook.pytest_deselected(items=list(slow))
    items[:] = [item for item in items if item not in slow]
