"""One round of the checks after the work, whose results are the next turn's baseline."""

from collections.abc import Callable, Sequence

from ...core.settings import Settings
from ...project.shell.check_progress import timing_checks
from ...project.workspace import Workspace
from ...schemas.checks import Check, CheckResult
from ..evidence import Checked
from .background import baseline_for
from .inputs import Inputs, read_inputs
from .reports import report_run
from .store import keep_result


def run_round(
    workspace: Workspace,
    settings: Settings,
    checks: Sequence[Check],
    before: dict[str, CheckResult],
    run: Callable[[Check, CheckResult | None], Checked],
) -> tuple[list[Checked], list[str]]:
    """The results and their lines for the receipt. A baseline that had to be made up is added to `before`."""
    if not checks:
        return [], []
    inputs, results, lines = read_inputs(workspace.root), [], []
    for check in checks:
        with timing_checks() as stopwatch:
            checked = run(check, before.get(check.label()))
        if late := checked.before:
            before[check.label()] = late
            stopwatch.seconds -= late.seconds
            report_run(late, "before", late.seconds)
        results.append(checked)
        lines.append(report_run(checked.result, "after", max(stopwatch.seconds, 0)))
    _keep_for_next_turn(workspace, settings, inputs, results)
    return results, lines


def _keep_for_next_turn(
    workspace: Workspace, settings: Settings, began_with: Inputs, results: list[Checked]
) -> None:
    """Stores the results after the work. A late baseline is stored too, for a turn after an undo."""
    now, written = read_inputs(workspace.root), workspace.written_by_checks()
    if not began_with.differ_only_in(now, written):
        return
    old, changed = baseline_for(workspace).inputs, {change.path for change in workspace.changes()}
    for checked in results:
        if checked.comparison.flaky:
            continue
        keep_result(now, settings, checked.result)
        if checked.before and old and old.differ_only_in(now, changed | written):
            keep_result(old, settings, checked.before)
