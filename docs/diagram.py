"""Draws the compiled graph into architecture.md. From the checkout: python -m docs.diagram"""

import re
from collections import Counter
from pathlib import Path

from langgraph.graph import END, START

from app.graph.agent import graph
from app.graph.runtime import unless_ended

PAGE = Path(__file__).with_name("architecture.md")
_MARKED = re.compile(r"(?<=<!-- diagram: start -->\n).*(?=<!-- diagram: end -->)", re.DOTALL)
_WIDE_NODES = 8
"""A graph with more nodes than this is drawn downwards."""


def updated(page: str) -> str:
    graphs = {"The top graph": graph} | {f"`{each.name}`": each for each in _subgraphs(graph)}
    drawn = "\n".join(f"### {title}\n\n```mermaid\n{mermaid(each)}\n```\n" for title, each in graphs.items())
    text, found = _MARKED.subn(lambda _: drawn, page)
    if not found:
        raise SystemExit(f"{PAGE} has lost its `diagram: start` and `diagram: end` comments.")
    return text


def _subgraphs(compiled) -> list:
    """At any depth, the nearest first."""
    found = [each for _, each in compiled.get_subgraphs()]
    return [*found, *(inner for each in found for inner in _subgraphs(each))]


def mermaid(compiled) -> str:
    """LangGraph's own drawing adds a handler for each node, and an edge for each pair that a router joins."""
    builder = compiled.builder
    nodes = [name for name in builder.nodes if not name.startswith("__")]
    lines = [
        f"{START}((in))",
        f"{END}((out))",
        *(f'{name}[["{_label(name, each.name)}"]]' for name, each in compiled.get_subgraphs()),
    ]
    uses = Counter(router for branches in builder.branches.values() for router in branches)
    for node in (START, *nodes):
        lines += _edges_from(builder, node, uses) or [f"{node} --> {END}"]
    direction = "TD" if len(nodes) > _WIDE_NODES else "LR"
    return "\n    ".join([f"flowchart {direction}", *dict.fromkeys(lines)])


def _label(node: str, subgraph: str) -> str:
    return node if node == subgraph else f"{node}: {subgraph}"


def _edges_from(builder, node: str, uses: Counter) -> list[str]:
    """A router that several nodes share is drawn once."""
    lines = [f"{node} --> {target}" for source, target in sorted(builder.edges) if source == node]
    for router, branch in builder.branches.get(node, {}).items():
        if router == unless_ended.__name__:
            lines.append(f"{node} --> {branch.ends[False]}")
            continue
        targets = " & ".join(branch.ends.values())
        shared = [f"{node} --> {router}", f"{router}{{{{{router}}}}} -.-> {targets}"]
        lines += shared if uses[router] > 1 else [f"{node} -.-> {targets}"]
    return lines


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
