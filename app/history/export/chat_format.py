"""A run as one example in OpenAI's chat format, under the prompt that the tool loop would be given."""

import json
from collections.abc import Iterator
from typing import Any

from ...project.ignore import is_secret
from ...project.workspace import Workspace, is_applied
from ...prompts import stages
from ...prompts.transcript import entry, to_messages
from ...tools.explore import explore
from ...tools.registry import IN_A_RUN, PUBLIC
from ...tools.web import web_search
from ..conversation import Conversation
from .redaction import REMOVED, learn_keys, redact, redact_json
from .runs import LoggedRun, Objection, Step, finished_runs

Json = dict[str, Any]
_SUCCESSES = ("answered", "passed", "unchecked")


def examples(conversation: Conversation, *, only_passed: bool) -> Iterator[Json]:
    learn_keys(conversation.root)
    ours = (*PUBLIC.values(), *IN_A_RUN.values(), explore)
    offered = [each.schema for each in ours if each is not web_search]
    for run in finished_runs(conversation):
        if _shows_its_changes(run) and (not only_passed or _passed_and_stands(conversation, run)):
            yield {"messages": _messages(run), "tools": [*offered, *_other_tools(run, offered)]}


def _passed_and_stands(conversation: Conversation, run: LoggedRun) -> bool:
    """False for a run of which the user has undone any file, or that the user has gone back past."""
    if run.done.status != "passed" or run.id not in conversation.turns():
        return False
    workspace = Workspace(conversation.root, run.id)
    if not workspace.position():  # The journal has forgotten it.
        return True
    standing = {change.path for change in workspace.changes()}
    return is_applied(conversation.root, run.id) is not False and standing.issuperset(run.done.changed_files)


def _shows_its_changes(run: LoggedRun) -> bool:
    """Else the example would teach a model to claim work that it has not done."""
    shown = {item.id for item in run.work if isinstance(item, Step)}
    return shown.issuperset(run.done.kept_calls) and bool(run.done.kept_calls or not run.done.changed_files)


def _messages(run: LoggedRun) -> list[Json]:
    instruction = [stages.plan_outline(run.plan), stages.EDIT] if run.plan else [stages.ANSWER]
    messages = [_turn("system", stages.SYSTEM)]
    for each in to_messages([*run.opening, entry("instruction", *instruction)], tools=False):
        messages.append(_turn("assistant" if each.type == "ai" else "user", redact(each.text)))
    # The answers of earlier turns are examples of their own.
    _unweigh(messages)
    for item in run.work:
        if isinstance(item, Objection):
            _unweigh(messages)
            messages.append(_turn("user", redact(f"{stages.RETRY}\n{item.feedback}")))
        else:
            messages += _exchange(item)
    messages.append(_turn("assistant", redact(_ending(run))))
    if run.done.status not in _SUCCESSES:
        _unweigh(messages)
    return messages


def _turn(role: str, content: str | None, **more: Any) -> Json:
    return {"role": role, "content": content} | more


def _exchange(step: Step) -> list[Json]:
    arguments = step.arguments
    if is_secret(str(arguments.get("path", ""))):
        arguments = {name: value if name.endswith("path") else REMOVED for name, value in arguments.items()}
    function = {"name": step.name, "arguments": json.dumps(redact_json(arguments), ensure_ascii=False)}
    said = redact(step.said) or None
    return [
        _turn("assistant", said, tool_calls=[{"id": step.id, "type": "function", "function": function}]),
        _turn("tool", redact(step.result or ""), tool_call_id=step.id),
    ]


def _unweigh(messages: list[Json]) -> None:
    """A weight of 0 keeps a turn as context, and out of what is learnt."""
    for message in messages:
        if message["role"] == "assistant":
            message["weight"] = 0


def _ending(run: LoggedRun) -> str:
    done = run.done
    if done.status not in _SUCCESSES:
        return f"{done.status}: {done.summary}"
    changed = f"Changed {', '.join(done.changed_files)}." if done.changed_files else ""
    return run.last_words or changed or done.summary or "Done."


def _other_tools(run: LoggedRun, listed: list[Json]) -> list[Json]:
    """The schemas of the user's added tools are not logged, so only their names can be declared."""
    called = {item.name for item in run.work if isinstance(item, Step)}
    known = {name: tool.schema for name, tool in PUBLIC.items()}
    anything = {"type": "object", "properties": {}}
    return [
        known.get(name, {"type": "function", "function": {"name": name, "parameters": anything}})
        for name in sorted(called - {tool["function"]["name"] for tool in listed})
    ]
