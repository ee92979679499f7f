"""Finds the tool calls that a model printed as text, and tells them from calls that it only quotes."""

import re
from collections.abc import Collection

from .call_forms import FORMS, NamedArguments

_MARK = (
    r"(?i:<[^\s<>]{0,12}?(?:tool|function)[_\u2581]?calls?[^\s<>]{0,16}>)"
    r"|\[(?:END_)?TOOL_(?:CALLS|REQUEST)\]|<\|(?:python_tag|call|end)\|>"
)
"""A token around calls. It is loose, so that the call of a family that we do not know is still noticed."""
CALL_START = re.compile(
    rf"(?<!`)(?P<tag>(?!</|<\|end){_MARK}|<function=|<[^\s<>]*invoke name=|\bto=functions\.|```tool_c\w+)"
    r"|<\|(?:start|channel)\|>|^[ \t]*(```\w*\s*)?(\{|\[\s*(\{|\w+\()|<tool_call|call:\w+\{)",
    re.MULTILINE,
)
_WRAPPERS = re.compile(rf"(\s|[,;]|{_MARK}|</function>|```\w*)*")
_LEFTOVER = re.compile(rf"{_MARK}|</?(function|parameter|arg_key|arg_value)\b")
_CALL_FOLLOWS = re.compile(r"\s*(\Z|[{\[<]|[\w.-]+[({<>:\[\"]|\w+\s*[\n<{])")
_QUOTING = re.compile(
    r"\b(example|e\.g\.|for instance|such as|looks? like|(could|would|can) (call|use|send))", re.I
)


class UnreadableCall(Exception):
    """The model meant a call. The message says what is wrong with it, for the model."""

    def __init__(self, reason: str, lead: str = "") -> None:
        super().__init__(reason)
        self.lead = lead
        """The text before the call."""


def recover_calls(text: str, offered: Collection[str]) -> tuple[str, list[NamedArguments]]:
    """The text before the calls, and the calls. With no tag they must end the reply and name real tools."""
    for start in CALL_START.finditer(text):
        lead, tail = text[: start.start()], text[start.start() :]
        if _is_quoted(lead, tail):
            continue
        calls, rest = _read_calls(tail)
        if start["tag"]:
            is_read = calls and not _LEFTOVER.search(rest) and not rest.startswith(("{", "["))
            is_meant = bool(calls or _CALL_FOLLOWS.match(text, start.end()))
        else:
            is_read = calls and not rest and all(name in offered for name, _ in calls)
            is_broken = not calls or rest.startswith(("{", "["))
            is_meant = is_broken and _names_a_tool(tail, offered) and not _ends_in_prose(tail)
        lead = re.sub(r"```\w*\s*\Z", "", lead) if lead.count("```") % 2 else lead
        if is_read:
            return lead.rstrip(), calls
        if is_meant:
            raise UnreadableCall(f"its form is broken or unknown. It began: {tail[:120]}", lead.rstrip())
    return text, []


def _is_quoted(lead: str, tail: str) -> bool:
    is_in_block = lead.count("```") % 2 == 1
    before = lead.rpartition("```")[0] if is_in_block else lead
    is_announced = bool(_QUOTING.search(before.rstrip().rpartition("\n")[2]))
    return is_announced or (is_in_block and _ends_in_prose(tail))


def _ends_in_prose(tail: str) -> bool:
    return bool(re.search(r"(```|[}\]])\s*\n[A-Za-z][^{}<>`]*\Z", tail))


def _names_a_tool(tail: str, offered: Collection[str]) -> bool:
    named = re.search(r"""["'](?:name|tool\w*|function|type|action)["']\s*:\s*["']([\w-]+)""", tail[:100])
    called = re.match(r"\s*(?:```\w*\s*)?(?:\[\s*|call:)(\w+)[({]", tail)
    return any(found and found[1] in offered for found in (named, called))


def _read_calls(text: str) -> tuple[list[NamedArguments], str]:
    calls: list[NamedArguments] = []
    while text := _WRAPPERS.sub("", text, count=1):
        heads = ((form, re.match(form.head, text)) for form in FORMS)
        form, head = next((each for each in heads if each[1]), (None, None))
        if not (form and head):
            break
        try:
            found, text = form.read(head.groupdict().get("name", ""), text[head.end() :])
        except (ValueError, SyntaxError, LookupError, TypeError, AttributeError, RecursionError):
            break
        calls += found
    return calls, text
