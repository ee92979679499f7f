"""Tells a user of the former starter that there is a better one."""

from contextlib import suppress

from ..core.paths import state_dir
from ..core.scope import notify
from ..core.settings import Settings
from . import catalog
from .machine import show_size


def mention_new_starter(settings: Settings) -> None:
    """Once for this user, not once a conversation."""
    told = state_dir() / "told-of-new-starter"
    is_former = settings.model.removesuffix(":latest") == catalog.FORMER_STARTER.name
    if settings.uses_openai or not is_former or told.exists():
        return
    new = catalog.STARTER.chat
    notify(
        f"There is a new starter model, {new.name}, which can call tools. `mini-cursor setup --starter` "
        f"installs it ({show_size(new.download_size)} to download). Yours keeps working.",
        once=True,
    )
    with suppress(OSError):  # Hearing it again is better than a task that fails for it.
        told.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        told.touch()
