from app.graph.agent import graph
from docs.diagram import PAGE, mermaid, updated


def test_the_architecture_page_shows_the_graph_as_it_is():
    page = PAGE.read_text(encoding="utf-8")
    assert page == updated(page), "Run `python -m docs.diagram`."


def test_a_diagram_has_the_routes_and_no_error_handlers():
    drawn = mermaid(graph)
    assert "admit -.-> analysis & editing & debugging & refactoring & finish" in drawn
    assert "error_handler" not in drawn
