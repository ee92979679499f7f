"""The table of results: a row for each commit, then a summary."""

from .measuring import Result

Row = dict[str, Result]
"""One commit's results, by the agent's name."""


def heading(agent_names: list[str]) -> str:
    cells = [f"{name:<22} {'calls':>5} {'model s':>7}" for name in agent_names]
    return " | ".join([f"{'project':<18} {'commit':<9} {'files':>5}", *cells, "subject"])


def row_line(row: Row) -> str:
    ours = row["ours"]
    cells = [f"{_outcome(each):<22} {each.calls:>5} {each.model_seconds:>7.1f}" for each in row.values()]
    return " | ".join([f"{ours.project:<18.18} {ours.commit:<9} {ours.files:>5}", *cells, ours.subject[:50]])


def summary(rows: list[Row]) -> str:
    lines = [f"Landed, {name}: {sum(row[name].landed for row in rows)} of {len(rows)}" for name in rows[0]]
    if "pi" in rows[0]:
        both_landed = [row for row in rows if row["ours"].landed and row["pi"].landed]
        for label, figure in (("Model calls", "calls"), ("Model time", "model_seconds")):
            overall, landed = _ratio(rows, figure), _ratio(both_landed, figure)
            lines.append(f"{label}, over pi's: {overall} ({landed} on the commits that both land)")
    return "\n".join(lines)


def _outcome(result: Result) -> str:
    outcome = "landed" if result.landed else "LOST"
    return f"{outcome}, {result.status}" if result.status else outcome


def _ratio(rows: list[Row], figure: str) -> str:
    ours = sum(getattr(row["ours"], figure) for row in rows)
    pi = sum(getattr(row["pi"], figure) for row in rows)
    return f"{ours / pi:.2f}" if pi else "none"
