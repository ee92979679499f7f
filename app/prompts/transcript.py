"""Builds a transcript, and turns it into the messages that a server is sent."""

import json
from collections.abc import Sequence

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage

from ..schemas.transcript import Call, Entry, Kind

_TITLES: dict[Kind, str] = {
    "agents_md": "Project instructions",
    "map": "Project files",
    "request": "Request",
    "note": "The user adds",
    "skills": "Skills",
    "output": "Output that the user shows you",
    "failure": "Failure",
    "receipt": "How that request ended",
}
_NAMING_ARGUMENTS = ("path", "command", "question")


def sections(*parts: tuple[str, str]) -> str:
    """Each text under its title. An empty one is left out."""
    return "\n\n".join(f"{title}:\n{text.rstrip()}" for title, text in parts if text.strip())


def entry(kind: Kind, *paragraphs: str) -> Entry:
    return Entry(kind=kind, content="\n\n".join(filter(None, paragraphs)))


def result_entry(call: Call, content: str) -> Entry:
    named = {name: call["args"][name] for name in _NAMING_ARGUMENTS if name in call["args"]}
    result = Entry(kind="result", content=content, call=Call(id=call["id"], name=call["name"], args=named))
    if call["name"] == "read_file":
        result["paths"] = [str(named.get("path"))]
    return result


def split_last_turn(transcript: Sequence[Entry]) -> tuple[list[Entry], list[Entry]]:
    """All that came before the last request, and the turn that it starts."""
    start = max((index for index, each in enumerate(transcript) if each["kind"] == "request"), default=0)
    return list(transcript[:start]), list(transcript[start:])


def contents(transcript: Sequence[Entry], *kinds: Kind) -> list[str]:
    return [each["content"] for each in transcript if each["kind"] in kinds]


def add_once(transcript: Sequence[Entry], kind: Kind, content: str) -> list[Entry]:
    """The transcript with this entry, unless it is empty or the last turn holds it already."""
    _, turn = split_last_turn(transcript)
    if not content or content in contents(turn, kind):
        return list(transcript)
    return [*transcript, entry(kind, content)]


def with_answer(transcript: Sequence[Entry], text: str) -> list[Entry]:
    """The transcript with `text` as the turn's answer, which outlasts the turn's other replies."""
    last = transcript[-1]
    if last["kind"] == "reply" and last["content"].strip() == text:
        return [*transcript[:-1], {**last, "kind": "answer"}]
    return [*transcript, entry("answer", text)]


def to_messages(transcript: Sequence[Entry], *, tools: bool) -> list[BaseMessage]:
    """Without `tools`, results are told in words: a template that has no tools would drop them."""
    results = {each["call"]["id"]: each for each in transcript if each["kind"] == "result"}
    paired: set[str] = set()
    messages: list[BaseMessage] = []
    for each in transcript:
        if each["kind"] in ("reply", "answer"):
            # Servers refuse a call that its result does not follow at once.
            calls = [call for call in each.get("calls", ()) if tools and call["id"] in results]
            paired.update(call["id"] for call in calls)
            # Many chat templates refuse two replies in a row.
            said = [messages.pop().text] if messages and isinstance(messages[-1], AIMessage) else []
            text = "\n\n".join(filter(None, [*said, each["content"]]))
            messages += _reply(text, each.get("reasoning", ""), calls, results)
        elif each["kind"] != "result" or each["call"]["id"] not in paired:
            _add_user_text(messages, _user_text(each))
    return messages


def _reply(text: str, reasoning: str, calls: Sequence[Call], results: dict[str, Entry]) -> list[BaseMessage]:
    if not text.strip() and not calls:
        return []
    made = [{"id": call["id"], "name": call["name"], "args": call["args"]} for call in calls]
    answers = [
        ToolMessage(results[call["id"]]["content"], tool_call_id=call["id"], name=call["name"])
        for call in calls
    ]
    more = {"reasoning": reasoning, "echoes": {call["id"]: call.get("echo", {}) for call in calls}}
    return [AIMessage(text, tool_calls=made, additional_kwargs=more), *answers]


def _user_text(each: Entry) -> str:
    if each["kind"] == "result":
        arguments = json.dumps(each["call"]["args"], ensure_ascii=False)
        return f"Result of {each['call']['name']} {arguments}:\n{each['content']}"
    if title := _TITLES.get(each["kind"]):
        return sections((title, each["content"]))
    return each["content"]


def _add_user_text(messages: list[BaseMessage], text: str) -> None:
    """Many chat templates refuse two user messages in a row."""
    if not text:
        return
    if messages and isinstance(messages[-1], HumanMessage):
        text = f"{messages.pop().text}\n\n{text}"
    messages.append(HumanMessage(text))
