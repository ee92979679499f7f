"""Makes LangGraph's server ask for our token. Without one, any user of the machine could run commands."""

import os
from pathlib import Path

from langgraph_sdk import Auth

from .tokens import VARIABLE, choose_token, holds_token

auth = Auth()
_TOKEN = choose_token()
_HINT = "Send" if os.environ.get(VARIABLE) else f"Start the server with {VARIABLE} set, and send"

# The server keeps its threads here, and would leave them readable by everyone.
_THREADS = Path(".langgraph_api")
_THREADS.mkdir(exist_ok=True)
_THREADS.chmod(0o700)


@auth.authenticate
async def authenticate(authorization: str | None) -> str:
    if not holds_token(authorization or "", _TOKEN):
        raise Auth.exceptions.HTTPException(401, f"{_HINT} the token as `Authorization: Bearer TOKEN`.")
    return "owner"
