"""The token that a server of ours asks for."""

import os
import re
import secrets

from ..core.errors import SetupError

VARIABLE = "MINI_CURSOR_TOKEN"


def choose_token() -> str:
    """The user's own, or else a new one."""
    token = os.environ.get(VARIABLE, "").strip() or secrets.token_urlsafe(24)
    if not re.fullmatch(r"[!-~]{16,}", token):
        raise SetupError(f"{VARIABLE} needs at least 16 characters, all ASCII and none a space.")
    return token


def holds_token(authorization: str, token: str) -> bool:
    """Whether an `Authorization` header's value is `Bearer TOKEN`."""
    scheme, _, given = authorization.partition(" ")
    return scheme.lower() == "bearer" and secrets.compare_digest(given.strip().encode(), token.encode())
