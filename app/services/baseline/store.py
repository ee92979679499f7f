"""Recent results of checks, each under the key of its inputs, so that the next turn need not run them."""

import time
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from ...core.errors import StorageError
from ...core.paths import workspace_state_dir
from ...core.settings import Settings
from ...core.storage import write_private
from ...schemas.checks import Check, CheckResult
from .inputs import Inputs

MAX_AGE_SECONDS = 3600
"""No key covers the clock, or the services that tests talk to."""
_MOST_RESULTS = 48


def stored_result(inputs: Inputs, settings: Settings, check: Check) -> CheckResult | None:
    with suppress(OSError, ValidationError):
        file = _file(inputs, settings, check)
        if file and 0 <= time.time() - file.stat().st_mtime < MAX_AGE_SECONDS:
            result = CheckResult.model_validate_json(file.read_bytes())
            return result if result.check == check else None
    return None


def keep_result(inputs: Inputs, settings: Settings, result: CheckResult) -> None:
    """Keeps only the result of a whole run that nothing outside the code has cut short."""
    is_blocked = result.blocked or result.blocked_note
    if result.partial or result.could_not_run or is_blocked or result.timed_out or result.old_complaint:
        return
    with suppress(StorageError, OSError):  # The check then runs again.
        if file := _file(inputs, settings, result.check):
            write_private(file, result.model_dump_json().encode())
            newest_first = sorted(file.parent.glob("*.json"), key=lambda each: -each.stat().st_mtime)
            for old in newest_first[_MOST_RESULTS:]:
                old.unlink()


def _file(inputs: Inputs, settings: Settings, check: Check) -> Path | None:
    key = inputs.key(check, settings)
    return workspace_state_dir(inputs.root) / "results" / f"{key}.json" if key else None
