"""The results as a Markdown table and an SVG chart. Times are in caps."""

from html import escape
from pathlib import Path
from statistics import median

from .failures import FAILURES
from .suites import SUITES

TITLES = {name: suite.title for name, suite in SUITES.items()}
AGENTS = {
    "mini-cursor": ("Mini Cursor", "#0b7285"),
    "aider": ("Aider", "#868e96"),
    "pi": ("pi", "#adb5bd"),
}
_BAR_START, _BAR_WIDTH, _ROW = 110, 400, 24


def write_report(rows: list[dict], model: str, results: Path) -> str:
    text = "\n".join([*_table(rows), "", *_findings(rows), ""])
    results.with_suffix(".md").write_text(text, "utf-8")
    results.with_suffix(".svg").write_text(_chart(rows, model), "utf-8")
    return text


def _of(rows: list[dict], suite: str, agent: str) -> list[dict]:
    return [row for row in rows if (row["suite"], row["agent"]) == (suite, agent)]


def _solved(rows: list[dict]) -> str:
    return f"{sum(row['solved'] for row in rows)} of {len(rows)}" if rows else ""


def _caps(rows: list[dict]) -> str:
    return f"{sum(row['seconds'] / row['cap'] for row in rows):.1f}" if rows else ""


def _tokens(rows: list[dict], kind: str) -> str:
    counts = [row.get("tokens", {}).get(kind) for row in rows]
    known = [count for count in counts if count is not None]
    return f"{sum(known):,}" if known else ""


def _table(rows: list[dict]) -> list[str]:
    lines = ["| Tasks | Agent | Solved | Time, in caps | Tokens read | Cached | Written |", "|---" * 7 + "|"]
    for suite, title in TITLES.items():
        for agent, (name, _) in AGENTS.items():
            if found := _of(rows, suite, agent):
                tokens = [_tokens(found, kind) for kind in ("read", "cached", "written")]
                lines.append(f"| {' | '.join([title, name, _solved(found), _caps(found), *tokens])} |")
    return lines


def _findings(rows: list[dict]) -> list[str]:
    ours, lines = [row for row in rows if row["agent"] == "mini-cursor"], []
    for suite, title in TITLES.items():
        mine = _of(rows, suite, "mini-cursor")
        for peer in SUITES[suite].agents[1:]:
            shared = [row for row in mine if row["id"] in {each["id"] for each in _of(rows, suite, peer)}]
            if shared and len(shared) < len(mine):
                lines.append(
                    f"- {title}, on the tasks that {AGENTS[peer][0]} has run: Mini Cursor solved "
                    f"{_solved(shared)}, in {_caps(shared)} caps."
                )
    if failures := [row["failure"] for row in ours if "failure" in row]:
        counts = ", ".join(f"{failure} {failures.count(failure)}" for failure in FAILURES)
        lines.append(f"- What went wrong first in our unsolved real tasks: {counts}.")
    real = _of(rows, "real", "mini-cursor")
    if claimed := [row for row in real if row["status"] == "passed"]:
        lines.append(f"- Of the real tasks that ended `passed`, {_solved(claimed)} were solved.")
    if proved := [row for row in real if row.get("proved_by")]:
        lines.append(f"- Of the real tasks that named a test in `proved_by`, {_solved(proved)} were solved.")
    if judged := [row["judged"] for row in real if "judged" in row]:
        lines.append(f"- Candidates judged in a real task: median {median(judged):g}, most {max(judged)}.")
    ours = [row for row in ours if row["suite"] != "real"]
    forced = {row["id"] for row in _of(rows, "tools", "mini-cursor")}
    if same := [row for row in _of(rows, "debugging", "mini-cursor") if row["id"] in forced]:
        lines.append(f"- The forced tool loop's tasks, by focused rewrite alone: {_solved(same)}.")
    if seeded := [row for row in ours if "culprit" in row]:
        first, any_place = (sum(row["culprit"] in row["suspects"][:k] for row in seeded) for k in (1, None))
        lines.append(
            f"- The seeded function was the plan's first suspect in {first} of {len(seeded)}, "
            f"and among its suspects in {any_place}."
        )
    if passed := [row for row in ours if row["status"] == "passed"]:
        lines.append(
            f"- Of {len(passed)} runs that ended `passed`, {sum(row['false_pass'] for row in passed)} left a "
            f"visible test failing or changed, and {sum(not row['solved'] for row in passed)} "
            "failed a hidden one."
        )
    if own := [_own_time(row) for row in ours if row["usage"]]:
        lines.append(
            f"- Own time, apart from the chat model and the tests, in imports of LangGraph: median "
            f"{median(own):.1f}, most {max(own):.1f}, over the {len(own)} runs that ended before the cap."
        )
    return lines


def _own_time(row: dict) -> float:
    return (row["seconds"] - row["usage"]["seconds"] - row["test_seconds"]) / row["import_seconds"]


def _chart(rows: list[dict], model: str) -> str:
    shapes, top = [_text(12, 24, f"Tasks solved with {model}", "bold")], 36
    for suite, title in TITLES.items():
        groups = {agent: found for agent in AGENTS if (found := _of(rows, suite, agent))}
        if groups:
            shapes.append(_text(12, top + 22, title, "bold"))
            top += _ROW + 6
        for agent, found in groups.items():
            shapes += _bar(top, *AGENTS[agent], found)
            top += _ROW
    size = f'width="600" height="{top + 10}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="14">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *shapes, "</svg>", ""])


def _bar(top: int, name: str, colour: str, rows: list[dict]) -> list[str]:
    share = sum(row["solved"] for row in rows) / len(rows)
    return [
        _text(12, top + 14, name),
        *(
            f'<rect x="{_BAR_START}" y="{top}" width="{width:.0f}" height="18" fill="{fill}"/>'
            for width, fill in ((_BAR_WIDTH, "#f1f3f5"), (_BAR_WIDTH * share, colour))
        ),
        _text(_BAR_START + _BAR_WIDTH + 10, top + 14, _solved(rows)),
    ]


def _text(x: int, y: int, text: str, weight: str = "normal") -> str:
    return f'<text x="{x}" y="{y}" font-weight="{weight}">{escape(text)}</text>'
