"""Recovers tool calls that a model printed as text, in the shapes that the common model families use."""

import ast
import re
from collections.abc import Collection
from typing import Any

NamedArguments = tuple[str, dict[str, Any]]

CALL_START = re.compile(
    r"(?<!`)(?P<tag><tool_call>|<function=|\[TOOL_CALLS\])|^[ \t]*(```\w*\s*)?(\{|\[\s*(\{|\w+\())",
    re.MULTILINE,
)
_WRAPPERS = re.compile(r"(\s|,|</?tool_call>|\[TOOL_CALLS\]|```\w*)*")
_NAMED = re.compile(r"(\w+)\[ARGS\]")
_FUNCTION = re.compile(r"<function=(\w+)>(.*?)(?:</function>|(?=<function=)|(?=</tool_call>)|\Z)", re.DOTALL)
_PARAMETER = re.compile(r"<parameter=(\w+)>\n?(.*?)\n?(?:</parameter>|(?=<parameter=)|\Z)", re.DOTALL)
_QUOTING = re.compile(
    r"\b(example|e\.g\.|for instance|such as|looks? like|(could|would|can) (call|use|send))", re.I
)


def recover_calls(text: str, offered: Collection[str]) -> tuple[str, list[NamedArguments]]:
    """The text before the calls, and the calls. Calls must end the reply: one amid prose is a quotation."""
    for start in CALL_START.finditer(text):
        lead = text[: start.start()]
        calls, rest = _read_calls(text[start.start() :])
        tagged = bool(start["tag"])
        meant = tagged or (not rest and all(name in offered for name, _ in calls))
        if calls and meant and not _QUOTING.search(lead.rstrip().rpartition("\n")[2]):
            return lead.rstrip(), calls
    return text, []


def _read_calls(text: str) -> tuple[list[NamedArguments], str]:
    calls: list[NamedArguments] = []
    while text := _WRAPPERS.sub("", text, count=1):
        try:
            found, end = _read_one(text)
        except (ValueError, SyntaxError, LookupError, TypeError, AttributeError, RecursionError):
            break
        calls += found
        text = text[end:]
    return calls, text


def _read_one(text: str) -> tuple[list[NamedArguments], int]:
    if function := _FUNCTION.match(text):
        return [(function[1], dict(_PARAMETER.findall(function[2])))], function.end()
    if named := _NAMED.match(text):
        arguments, end = _json_at(text, named.end())
        return [(named[1], dict(arguments))], end
    if re.match(r"\[\s*\w+\(", text):
        end = text.rindex("]") + 1
        listed: Any = ast.parse(text[:end], mode="eval").body
        return [_python_call(node) for node in listed.elts], end
    value, end = _json_at(text, 0)
    return [_json_call(item) for item in (value if isinstance(value, list) else [value])], end


def _json_at(text: str, start: int) -> tuple[Any, int]:
    """A value and where it ends. Models leave trailing commas, single quotes and raw line breaks in it."""
    import json5

    value, error, end = json5.parse(text, start=start, consume_trailing=False, strict=False)
    if error:
        raise ValueError(error)
    return value, end


def _json_call(item: dict[str, Any]) -> NamedArguments:
    arguments = item["arguments"] if "arguments" in item else item["parameters"]
    return str(item["name"]), dict(_json_at(arguments, 0)[0] if isinstance(arguments, str) else arguments)


def _python_call(node: Any) -> NamedArguments:
    return node.func.id, {keyword.arg: ast.literal_eval(keyword.value) for keyword in node.keywords}
