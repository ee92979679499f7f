"""Where each event fires, and what its hooks' words do to the task."""

from typing import Any

from ...core.errors import ToolError
from ...core.scope import current_scope, notify
from ...prompts.transcript import contents, split_last_turn
from ...schemas.transcript import Call, Entry
from ...tools.dialogue import conclude
from ...tools.hook_files import hooks_for
from ...tools.registry import IN_A_RUN
from ...tools.slim import brief
from ...tools.tool import Result, ToolContext
from ..extension import Extension, Ruling, Step
from .names import input_of, names_of
from .running import Said, fire

MAX_STOPS_REFUSED = 3
_NOT_DONE = "A hook says that the task is not done:"
_CALLS_KEPT = 100

_heard: dict[str, Said] = {}
"""A node that asks is run again with the answer, and a call's hooks must not run again with it."""


def _before_task(step: Step, request: str) -> str:
    is_new = not contents(step.transcript, "reply", "answer")
    started = fire(step.context, "SessionStart", {"source": "startup"}, ["startup"]) if is_new else Said()
    for text in started.objections:
        notify(f"A SessionStart hook says: {text}")
    submitted = fire(step.context, "UserPromptSubmit", {"prompt": request})
    _block(submitted, "this request")
    return _for_model([*started.context, *submitted.context])


def _before_compact(context: ToolContext, trigger: str) -> None:
    if context.is_errand:  # Only the sub-agent's own transcript is shortened.
        return
    for text in fire(context, "PreCompact", {"trigger": trigger}, [trigger]).objections:
        notify(f"A PreCompact hook cannot keep the conversation from being shortened. It says: {text}")


def _judge_tool(step: Step, call: Call) -> Ruling:
    said = _once(step, "PreToolUse", call)
    _block(said, "this call")
    asks = f"A hook asks about {call['name']}: {' '.join(said.questions)}" if said.questions else ""
    return Ruling(said.allows, asks)


def _before_question(step: Step, call: Call, question: str) -> Ruling:
    said = _once(step, "PermissionRequest", call, message=question)
    _block(said, "this call")
    return Ruling(said.allows and not said.questions)


def _before_tool(step: Step, call: Call) -> None:
    ends_task = call["name"] == conclude.name and not step.context.is_errand
    if ends_task and (objection := _stop(step, " ".join(map(str, call["args"].values())))):
        raise ToolError(objection)


def _after_tool(step: Step, call: Call, result: Result) -> str:
    before = _heard.get(_key(step, "PreToolUse", call), Said())
    after = _about_call(step, "PostToolUse", call, tool_response=result.text)
    rewritten = [f"It has changed {', '.join(sorted(set(after.rewritten)))}."] if after.rewritten else []
    return _for_model([*before.context, *after.context, *after.objections, *rewritten])


def _after_model(step: Step, reply: Entry) -> str:
    is_last = not reply.get("calls") and current_scope().stage != "planning"
    return _stop(step, reply["content"]) if is_last else ""


def _stop(step: Step, last_words: str) -> str:
    """What keeps the model going, if anything."""
    told = contents(split_last_turn(step.transcript)[1], "event", "result")
    refused = sum(text.removeprefix("Refused: ").startswith(_NOT_DONE) for text in told)
    said = fire(step.context, "Stop", {"stop_hook_active": refused > 0, "last_assistant_message": last_words})
    if not (reason := "\n".join(said.objections)):
        return ""
    if refused >= MAX_STOPS_REFUSED:
        notify(f"A Stop hook has sent the model back {refused} times, and is overruled: {brief(reason, 300)}")
        return ""
    notify(f"{_NOT_DONE} {brief(reason, 300)}")
    return f"{_NOT_DONE} {reason}"


def _once(step: Step, event: str, call: Call, **more: Any) -> Said:
    key = _key(step, event, call, *more.values())
    if key not in _heard:
        for old in list(_heard)[:-_CALLS_KEPT]:
            _heard.pop(old, None)
        _heard[key] = _about_call(step, event, call, **more)
    return _heard[key]


def _key(step: Step, *parts: object) -> str:
    return repr((step.context.workspace.run_id, *parts))


def _about_call(step: Step, event: str, call: Call, **more: Any) -> Said:
    context, name = step.context, call["name"]
    is_dialogue = name in IN_A_RUN and IN_A_RUN[name].is_dialogue
    if is_dialogue or not hooks_for(context.workspace.root, event):
        return Said()
    fields = {"tool_input": input_of(context, call), "tool_use_id": call["id"], **more}
    return fire(context, event, fields, names_of(context, name))


def _block(said: Said, what: str) -> None:
    if said.objections:
        raise ToolError(f"A hook blocked {what}: " + "\n".join(said.objections))


def _for_model(texts: list[str]) -> str:
    return "\n".join(f"A hook adds: {text}" for text in texts)


HOOKS = Extension(
    before_task=_before_task,
    before_compact=_before_compact,
    after_model=_after_model,
    judge_tool=_judge_tool,
    before_question=_before_question,
    before_tool=_before_tool,
    after_tool=_after_tool,
)
