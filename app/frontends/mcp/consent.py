"""Asks the person behind an MCP client, by elicitation. The client's model cannot answer for them."""

import hashlib
from typing import Any

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from ...core.errors import ToolError

_FORM: dict[str, Any] = {
    "type": "object",
    "properties": {"allow": {"type": "boolean", "title": "Allow it", "default": False}},
    "required": ["allow"],
}


async def ask_person(
    context: ServerRequestContext[Any], params: types.CallToolRequestParams, doubt: str
) -> types.InputRequiredResult | None:
    """None if they agree; ToolError if not. A newer client is sent the question, and calls again."""
    unasked = ToolError(f"{doubt}\nIt needs a person's approval, and this client cannot ask for one.")
    if not _shows_forms(context.session.client_capabilities):
        raise unasked
    question = f"{doubt}\nAllow it?"
    if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
        # Named for its words, so that an answer never counts for an edit that has changed since.
        key = hashlib.sha256(question.encode()).hexdigest()[:16]
        if (answer := (params.input_responses or {}).get(key)) is None:
            form = types.ElicitRequestFormParams(message=question, requested_schema=_FORM)
            return types.InputRequiredResult(input_requests={key: types.ElicitRequest(params=form)})
    else:
        try:
            answer = await context.session.elicit_form(question, _FORM, context.request_id)
        except MCPError:
            raise unasked from None
    is_accepted = isinstance(answer, types.ElicitResult) and answer.action == "accept"
    if not (is_accepted and getattr(answer, "content", None) == {"allow": True}):
        raise ToolError("The user refused.")
    return None


def _shows_forms(capabilities: types.ClientCapabilities | None) -> bool:
    elicitation = capabilities.elicitation if capabilities else None
    return elicitation is not None and (elicitation.form is not None or elicitation.url is None)
