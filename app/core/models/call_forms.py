"""How each family writes a tool call. The forms are from the chat templates that come with llama.cpp."""

import ast
import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

NamedArguments = tuple[str, dict[str, Any]]
Read = tuple[list[NamedArguments], str]
"""The calls, and the text after them."""

_NAME = r"(?:functions\.)?(?P<name>[\w.-]+)"
_BAR = "[|\uff5c]"
"""DeepSeek's tokens have a full-width one."""
_GEMMA_STRING = re.compile(r'(<\|"\|>|<escape>)(.*?)\1', re.DOTALL)


class Form(NamedTuple):
    families: str
    head: str
    """A pattern for all that comes before the arguments."""
    read: Callable[[str, str], Read]
    """From the name in the head, and the text after the head. It raises ValueError or its like."""


def _json_at(text: str) -> tuple[Any, str]:
    """A value and the text after it. Models leave trailing commas and single quotes in JSON."""
    text = text.lstrip()
    try:
        value, end = json.JSONDecoder(strict=False).raw_decode(text)
    except ValueError:
        import json5  # json5 is far slower, so it is only the fallback.

        value, error, end = json5.parse(text, consume_trailing=False, strict=False)
        if error:
            raise ValueError(error) from None
    return value, text[end:]


def _json_arguments(name: str, text: str) -> Read:
    arguments, rest = _json_at(text)
    return [(name, dict(arguments))], rest


def _json_calls(_: str, text: str) -> Read:
    value, rest = _json_at(text)
    value = value.get("tool_calls", [value]) if isinstance(value, dict) else value
    return [_json_call(item) for item in value], rest


def _json_call(item: dict[str, Any]) -> NamedArguments:
    item = item["function"] if isinstance(item.get("function"), dict) else item
    [name] = [item[key] for key in ("name", "tool", "tool_name", "function") if key in item]
    [arguments] = [item[key] for key in ("arguments", "parameters", "args", "input") if key in item]
    return str(name), dict(_json_at(arguments)[0] if isinstance(arguments, str) else arguments)


def _gemma_arguments(name: str, text: str) -> Read:
    return _json_arguments(name, _GEMMA_STRING.sub(lambda string: json.dumps(string[2]), text))


def _python_calls(_: str, text: str) -> Read:
    end = text.rindex("]" if text.startswith("[") else ")") + 1
    body: Any = ast.parse(text[:end], mode="eval").body
    nodes: Any = body.elts if isinstance(body, ast.List) else [body]
    if any(node.args for node in nodes):
        raise ValueError("an argument has no name")
    calls = [(node.func.id, {k.arg: ast.literal_eval(k.value) for k in node.keywords}) for node in nodes]
    return calls, text[end:]


def _tagged(opening: str, closing: str, end: str) -> Callable[[str, str], Read]:
    """Nothing is escaped in these forms, so a tag counts only where another tag, or the end, follows it."""
    call_end = rf"(?:{end}(?=\s*(?:\Z|```|<\S*(?:tool_call|function|invoke)))|(?=</tool_call>\s*\Z)|\Z)"
    then = rf"(?=\s*(?:{opening.replace('?P<key>', '')}|{call_end}))"
    # Only a value of one line may lack its closing tag. A longer one may be half of a file.
    argument = re.compile(rf"\s*{opening}\n?(?:(?P<line>[^\n<]*)|(?P<text>.*?)\n?{closing}){then}", re.DOTALL)

    def read(name: str, text: str) -> Read:
        arguments: dict[str, Any] = {}
        while found := argument.match(text):
            value = found["line"] or found["text"] or ""
            if found["key"] in arguments or re.search(opening, value):
                raise ValueError("a value holds the tags of a call")
            arguments[found["key"]], text = value, text[found.end() :]
        if not (ended := re.match(rf"\s*{call_end}", text)):
            raise ValueError("the call does not end")
        return [(name, arguments)], text[ended.end() :]

    return read


FORMS = (
    Form("Llama 3.1", rf"<function={_NAME}>(?=\s*\{{)", _json_arguments),
    Form(
        "Qwen3-Coder, Qwen3.5, Nemotron 3",
        rf"<function={_NAME}>",
        _tagged(r"<parameter=(?P<key>[\w-]+)>", "</parameter>", "</function>"),
    ),
    Form(
        "GLM",
        rf"{_NAME}\s*(?=<arg_key>|</tool_call>)",
        _tagged(r"<arg_key>(?P<key>[\w-]+)</arg_key>\s*<arg_value>", "</arg_value>", "</tool_call>"),
    ),
    Form(
        "MiniMax, DeepSeek V3.2 and V4",
        rf'<[^\s<>]*invoke name="{_NAME}">',
        _tagged(
            r'<[^\s<>]*parameter name="(?P<key>[\w-]+)"[^>]*>', r"</[^\s<>]*parameter>", r"</[^\s<>]*invoke>"
        ),
    ),
    Form("Gemma 4, FunctionGemma", rf"call:{_NAME}(?=\{{)", _gemma_arguments),
    Form(
        "gpt-oss",
        r"(?s:<\|channel\|>analysis<\|message\|>.*?<\|end\|>)?(?:<\|start\|>assistant)?(?:<\|channel\|>\w+)?"
        rf"\s*to={_NAME}[^{{]{{0,80}}(?=\{{)",
        _json_arguments,
    ),
    Form("Kimi", rf"{_NAME}:\d+\s*<\|tool_call_argument_begin\|>", _json_arguments),
    Form("DeepSeek V3.1", rf"{_NAME}<{_BAR}tool.sep{_BAR}>(?=\s*\{{)", _json_arguments),
    Form("DeepSeek V3 and R1", rf"function<{_BAR}tool.sep{_BAR}>{_NAME}\s*```json", _json_arguments),
    Form("Mistral, Devstral", rf"{_NAME}(?:\[CALL_ID\]\w+)?(?:\[ARGS\]|(?=\{{))", _json_arguments),
    Form("Llama 3.2, LFM2, Gemma 3", r"(?=\[?\s*\w+\()", _python_calls),
    Form("Qwen, Granite, SmolLM3, Hermes, Mistral Nemo", r"(?=[{\[])", _json_calls),
)
"""The first whose head matches is taken."""
