"""Logging in to another agent."""

from collections.abc import Callable

from acp import schema

from ....core.errors import SetupError
from .peer import Refused
from .person import Person, pick

_CURSOR = "cursor_login"


def logged_in(
    agent: schema.InitializeResponse,
    person: Person,
    authenticate: Callable[[str], None],
    start: Callable[[], schema.NewSessionResponse],
) -> schema.NewSessionResponse:
    """Cursor wants its login first. Another agent gets one only if it asks."""
    # The SDK reads a method with no type as one that needs a terminal, which is the opposite of the protocol.
    ways = {way.id: way.name for way in agent.auth_methods or () if "type" not in way.model_fields_set}
    try:
        if _CURSOR in ways:
            authenticate(_CURSOR)
        return start()
    except Refused as error:
        if _CURSOR in ways:
            raise SetupError(
                f"{error} If you are not logged in, run `agent login` or set CURSOR_API_KEY."
            ) from error
        if not error.needs_login:
            raise
        picked = pick(person, "The agent needs a login.", list(ways.values())) if ways else ""
        if isinstance(picked, str):
            raise SetupError(f"{error} Log in with the agent's own command first.") from error
    authenticate(list(ways)[picked[0]])
    return start()
