"""Prints results: a line for each run, then a table by project, then every miss."""

from collections.abc import Iterator
from statistics import median

from .measuring import Result
from .targets import FIRST_TURN, FOLLOW_UP, TARGETS, Target, time_ratios

_HEADINGS = ["Project", "Left out", *(target.name for target in TARGETS), "First turn", "Follow-up"]


def result_line(result: Result) -> str:
    outcome = ", ".join(filter(None, ["landed" if result.landed else "", result.status]))
    run = f"{result.project:<18.18} {result.commit:<9} {result.model:<10} {result.agent:<4}"
    return f"{run} {outcome:<17} {result.wall_seconds:>5.1f} s  {result.subject[:50]}"


def summary(results: list[Result]) -> str:
    ours = [result for result in results if result.agent == "ours"]
    return "\n".join([*_table(ours), "", *_beside_pi(results), *_misses(ours)]).rstrip()


def _table(results: list[Result]) -> Iterator[str]:
    rows = [_HEADINGS]
    for project in sorted({result.project for result in results}):
        rows.append(_cells(project, [result for result in results if result.project == project]))
    rows.append(_cells("All", results))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    for row in rows:
        yield "| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) + " |"


def _cells(name: str, results: list[Result]) -> list[str]:
    left_out = sum(result.model == "left-out" for result in results)
    counts = [_count(target, results) for target in TARGETS]
    return [name, str(left_out), *counts, _time(results, FIRST_TURN), _time(results, FOLLOW_UP)]


def _count(target: Target, results: list[Result]) -> str:
    judged = list(filter(target.applies, results))
    missed = sum(bool(target.miss(result)) for result in judged)
    return f"{missed if target.counts_misses else len(judged) - missed} of {len(judged)}"


def _time(results: list[Result], turn: int) -> str:
    ratios = time_ratios(results, turn)
    return f"{median(ratios):.2f} (of {len(ratios)}, most {max(ratios):.2f})" if ratios else "none"


def _beside_pi(results: list[Result]) -> Iterator[str]:
    pi = {(result.project, result.commit): result for result in results if result.agent == "pi"}
    pairs = [
        (result, pi[result.project, result.commit])
        for result in results
        if (result.agent, result.model) == ("ours", "right") and (result.project, result.commit) in pi
    ]
    if not pairs:
        return
    yield f"Landed, pi: {sum(result.landed for result in pi.values())} of {len(pi)}"
    both_landed = [pair for pair in pairs if all(result.landed for result in pair)]
    for label, figure in (("Model calls", "calls"), ("Model time", "model_seconds")):
        overall, landed = _ratio(pairs, figure), _ratio(both_landed, figure)
        yield f"{label}, over pi's: {overall} ({landed} on the commits that both land)"


def _ratio(pairs: list[tuple[Result, Result]], figure: str) -> str:
    ours = sum(getattr(result, figure) for result, _ in pairs)
    pi = sum(getattr(result, figure) for _, result in pairs)
    return f"{ours / pi:.2f}" if pi else "none"


def _misses(results: list[Result]) -> Iterator[str]:
    for target in TARGETS:
        for result in filter(target.applies, results):
            if miss := target.miss(result):
                yield _entry(f"{target.name}: {miss}", result)
    for result in results:
        if result.model == "follow-up" and not result.landed:
            yield _entry("Not timed, because it did not land", result)


def _entry(miss: str, result: Result) -> str:
    return f"\n{result_line(result)}\n    {miss}\n    {' '.join(result.summary.split())}"
