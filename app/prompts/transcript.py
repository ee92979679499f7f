"""Builds a transcript, and turns it into the messages that a server is sent."""

import json
import re
from collections.abc import Sequence

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage

from ..core.models.image_marks import MARK, image_tokens
from ..schemas.transcript import Call, Entry, Kind

PROJECT: tuple[Kind, ...] = ("agents_md", "map", "skills")
"""The entries with which every transcript begins."""
_TITLES: dict[Kind, str] = {
    "agents_md": "Project instructions",
    "map": "Project files",
    "summary": "Summary of the conversation so far",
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


def result_entry(call: Call, content: str, kind: Kind = "result") -> Entry:
    """Several entries may stand in one call's result. Their `kind` says how long they outlast shrinking."""
    named = {name: call["args"][name] for name in _NAMING_ARGUMENTS if name in call["args"]}
    return Entry(kind=kind, content=content, call=Call(id=call["id"], name=call["name"], args=named))


def told(transcript: Sequence[Entry], kind: Kind, content: str) -> list[Entry]:
    """The transcript with what the harness has to say, inside the last tool result if it ends with one.

    Many chat templates drop the model's earlier thinking when a user message follows, and lose the cache.
    """
    if call := transcript[-1].get("call"):
        return [*transcript, result_entry(call, content, kind)]
    return [*transcript, entry(kind, content)]


def scripted(calls: Sequence[Call]) -> Entry:
    """A reply with calls that code has made in the model's place."""
    return Entry(kind="reply", content="", calls=list(calls))


def pending_calls(transcript: Sequence[Entry]) -> list[Call]:
    """The calls of this turn's last reply that have no result yet."""
    reply, results = last_step(transcript)
    answered = {each["call"]["id"] for each in results}
    return [call for call in reply.get("calls", ()) if call["id"] not in answered]


def with_calls_dropped(transcript: Sequence[Entry]) -> list[Entry]:
    """Gives each call that still waits its result, so that no later stage runs it."""
    return [*transcript, *(result_entry(call, "Not run.") for call in pending_calls(transcript))]


def with_approval(transcript: Sequence[Entry], tool: str, words: str) -> list[Entry]:
    """The yes is the result of the waiting call of `tool`. Edits that stood for the plan stay pending."""
    pending = pending_calls(transcript)
    if not pending or pending[0]["name"] != tool:
        return list(transcript)
    # With the call's arguments, this entry still holds the plan once shrinking has dropped the reply.
    return [*transcript, result_entry(pending[0], words, "event") | {"call": pending[0]}]


def with_refusal(transcript: Sequence[Entry], why: str) -> list[Entry]:
    """Tells the model why a plan is not carried out, in the result of the call that proposed it."""
    if pending := pending_calls(transcript):
        return with_calls_dropped([*transcript, result_entry(pending[0], why, "note")])
    return told(transcript, "note", why)


def last_step(transcript: Sequence[Entry]) -> tuple[Entry, list[Entry]]:
    """This turn's last reply, which is empty if there is none, and the results that follow it."""
    _, turn = split_last_turn(transcript)
    for index in reversed(range(len(turn))):
        if turn[index]["kind"] == "reply":
            return turn[index], [each for each in turn[index:] if "call" in each]
    return entry("reply"), []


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


def with_code(transcript: Sequence[Entry], blocks: Sequence[str], paths: Sequence[str]) -> list[Entry]:
    """Code that the transcript holds already, word for word, is not read again."""
    known = "".join(f"{text}\n" for text in contents(transcript, "code"))
    new = [block for block in blocks if f"\n{block.rstrip()}\n" not in known]
    if not new:
        return list(transcript)
    return [*transcript, Entry(kind="code", content=sections(("Code", "\n\n".join(new))), paths=list(paths))]


def with_answer(transcript: Sequence[Entry], text: str) -> list[Entry]:
    """The transcript with `text` as the turn's answer, which outlasts the turn's other replies."""
    last = transcript[-1]
    if last["kind"] == "reply" and last["content"].strip() == text:
        return [*transcript[:-1], {**last, "kind": "answer"}]
    return [*transcript, entry("answer", text)]


def with_fewer_images(transcript: Sequence[Entry], tokens: int) -> list[Entry]:
    """Keeps the images that fit `tokens`: first the user's in this turn, and then the newest."""
    start = len(split_last_turn(transcript)[0])
    kept = list(transcript)

    def rank(index: int) -> tuple[bool, int]:
        return index >= start and transcript[index]["kind"] == "event", index

    def mark_if_it_fits(mark: re.Match[str]) -> str:
        nonlocal tokens
        tokens -= image_tokens(mark[0])
        return mark[0] if tokens >= 0 else "(an image, dropped to fit the window)"

    for index in sorted(range(len(kept)), key=rank, reverse=True):
        kept[index] = kept[index] | {"content": MARK.sub(mark_if_it_fits, kept[index]["content"])}
    return kept


def to_messages(transcript: Sequence[Entry], *, tools: bool) -> list[BaseMessage]:
    """Without `tools`, results are told in words: a template that has no tools would drop them.

    A user message that holds a request has `request_at`, its offset, in `additional_kwargs`.
    One that only adds to the task in hand has `is_aside`.
    """
    results: dict[str, list[str]] = {}
    for each in transcript:
        if "call" in each:
            results.setdefault(each["call"]["id"], []).append(each["content"])
    paired: set[str] = set()
    messages: list[BaseMessage] = []
    is_in_task = False
    for each in transcript:
        if each["kind"] in ("request", "answer", "receipt"):
            is_in_task = each["kind"] == "request"
        if each["kind"] in ("reply", "answer"):
            # Servers refuse a call that its result does not follow at once.
            calls = [call for call in each.get("calls", ()) if tools and call["id"] in results]
            paired.update(call["id"] for call in calls)
            # Many chat templates refuse two replies in a row.
            said = [messages.pop().text] if messages and isinstance(messages[-1], AIMessage) else []
            text = "\n\n".join(filter(None, [*said, each["content"]]))
            messages += _reply(text, each.get("reasoning", ""), calls, results)
        elif "call" not in each or each["call"]["id"] not in paired:
            _add_user_text(messages, each, is_in_task=is_in_task)
    return messages


def _reply(
    text: str, reasoning: str, calls: Sequence[Call], results: dict[str, list[str]]
) -> list[BaseMessage]:
    if not text.strip() and not calls:
        return []
    made = [{"id": call["id"], "name": call["name"], "args": call["args"]} for call in calls]
    answers = [
        ToolMessage("\n\n".join(results[call["id"]]), tool_call_id=call["id"], name=call["name"])
        for call in calls
    ]
    more = {"reasoning": reasoning, "echoes": {call["id"]: call.get("echo", {}) for call in calls}}
    return [AIMessage(text, tool_calls=made, additional_kwargs=more), *answers]


def _user_text(each: Entry) -> str:
    # Apart from its call, an approval or an answer would not say which plan or question it is about.
    if "call" in each and each["kind"] != "instruction":
        arguments = json.dumps(each["call"]["args"], ensure_ascii=False)
        return f"Result of {each['call']['name']} {arguments}:\n{each['content']}"
    if title := _TITLES.get(each["kind"]):
        return sections((title, each["content"]))
    return each["content"]


def _add_user_text(messages: list[BaseMessage], each: Entry, *, is_in_task: bool) -> None:
    """Many chat templates refuse two user messages in a row."""
    if not (text := _user_text(each)):
        return
    before, marks = "", {}
    if messages and isinstance(messages[-1], HumanMessage):
        joined = messages.pop()
        before, marks = f"{joined.text}\n\n", joined.additional_kwargs
    if each["kind"] == "request":
        marks = {"request_at": len(before)}
    elif "request_at" not in marks:
        marks = {"is_aside": is_in_task}
    messages.append(HumanMessage(before + text, additional_kwargs=marks))
