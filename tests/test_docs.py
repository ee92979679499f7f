"""The manual lists what the code has."""

import re
from pathlib import Path
from typing import get_args

import pytest

from app import tools
from app.core.config import VARIABLES
from app.frontends.cli.main import cli
from app.graph.agent import graph
from app.schemas.events import Event, Usage
from app.schemas.finding import Finding

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def test_every_setting_is_documented():
    page = (ROOT / "docs/settings.md").read_text()
    irregular = [
        variable for variable, name in VARIABLES.items() if variable != f"MINI_CURSOR_{name.upper()}"
    ]
    assert [name for name in (*irregular, *VARIABLES.values()) if f"`{name}`" not in page] == []


def test_every_tool_command_and_event_is_in_the_reference():
    events = [kind.model_fields["type"].default for kind in get_args(get_args(Event)[0])]
    commands = [command.name or command.callback.__name__ for command in cli.registered_commands]
    names = [*tools.__all__, *commands, *events]
    page = (ROOT / "docs/reference.md").read_text()
    assert [name for name in names if not re.search(rf"`{name}\b", page)] == []


def test_every_field_of_an_event_is_in_the_reference():
    page = (ROOT / "docs/reference.md").read_text()
    models = [*get_args(get_args(Event)[0]), Usage, Finding]
    fields = {name for model in models for name in model.model_fields}
    assert [name for name in fields if f"`{name}`" not in page] == []


def test_the_architecture_page_draws_every_node_on_one_screen():
    drawing = re.search(r"(?s)## The graph\n+```\n(.*?)```", (ROOT / "docs/architecture.md").read_text())[1]
    inner = [each for name, each in graph.get_subgraphs(recurse=True) if "without_tools" not in name]
    nodes = {name for each in (graph, *inner) for name in each.builder.nodes if not name.startswith("__")}
    assert nodes - set(re.findall(r"\w+", drawing)) == set()
    assert drawing.count("\n") <= 24


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (file, anchor)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
