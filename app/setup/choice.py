"""Trying what the user chose, saving it, and saying what would override it."""

import os
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..core.config import VARIABLES, load_settings, repository_settings, save_settings
from ..core.errors import SetupError
from ..core.scope import Scope, notify
from ..core.settings import Settings
from .probe import ask

NO_OPENAI = dict.fromkeys(("openai_base_url", "openai_model", "openai_api_key"))


def with_values(settings: Settings, values: dict[str, Any]) -> Settings:
    try:
        return Settings(**settings.model_dump() | values)
    except ValidationError as error:
        reason = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise SetupError(f"That will not do: {reason}. Run setup again.") from None


def adopt(scope: Scope, settings: Settings, values: dict[str, Any]) -> None:
    """Save `values`, but only once the model has answered under `settings`."""
    ask(scope, settings, "Say hello.", max_tokens=4)
    save_settings(values)
    effective = load_settings(scope.root)
    for name, variable in variables_in_force(scope.root).items():
        # Half of an OpenAI address has no effect, and most likely belongs to the user's own application.
        counts = name in values and (effective.uses_openai or name not in NO_OPENAI)
        if counts and getattr(effective, name) != getattr(settings, name):
            notify(
                f"Warning: {variable} overrides the {name} that setup saved. Remove it to use this choice."
            )


def variables_in_force(root: Path) -> dict[str, str]:
    """Each setting that a variable gives, and where that variable is."""
    repository = repository_settings(root)
    dotenv = repository.safe | (repository.guarded if repository.trusted else {})
    return {
        name: f"{key} in {place}"
        for place, values in ((root / ".env", dotenv), ("the environment", os.environ))
        for key, name in VARIABLES.items()
        if values.get(key, "").strip()
    }
