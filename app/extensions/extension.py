"""The interface through which optional behaviour joins the agent's loop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from ..schemas.approval import Permit
from ..schemas.plan import ExecutionPlan
from ..schemas.transcript import Call, Entry
from ..tools.tool import Result, Tool, ToolContext


@dataclass(frozen=True)
class Step:
    """Where the run stands when a hook fires."""

    context: ToolContext
    transcript: Sequence[Entry]
    permit: Permit


@dataclass(frozen=True)
class Ruling:
    """What an extension says about a call that it does not block."""

    allows: bool = False
    """The extension grants what `--yes` would."""
    asks: str = ""
    """Why a person must be asked."""


@dataclass(frozen=True)
class Extension:
    """Each hook may fire again for the same step, after a crash."""

    tools: Callable[[ToolContext], Sequence[Tool]] = lambda context: ()
    """Offered beside the built-in tools. The list should not change within a conversation."""
    before_task: Callable[[Step, str], str | None] = lambda step, request: None
    """Fires before the model sees a request, and its text follows that. ToolError rejects the task."""
    before_compact: Callable[[ToolContext, Literal["auto", "manual"]], None] = lambda context, trigger: None
    """Fires before the conversation is shortened, and never in a rehearsal."""
    before_model: Callable[[Step], str | None] = lambda step: None
    """Fires before each model call, in a rehearsal too, so it only reads. The model gets its text."""
    after_model: Callable[[Step, Entry], str | None] = lambda step, reply: None
    """Fires after each reply. Text that it returns keeps a model going that has said that it is done."""
    judge_tool: Callable[[Step, Call], Ruling] = lambda step, call: Ruling()
    """Fires before a call is authorized, and again when its question is answered. ToolError blocks it."""
    before_question: Callable[[Step, Call, str], Ruling] = lambda step, call, question: Ruling()
    """As `judge_tool`, for a call that the user is about to be asked about."""
    before_tool: Callable[[Step, Call], None] = lambda step, call: None
    """Fires once a call is authorized. It blocks the call by raising ToolError, and cannot grant one."""
    after_tool: Callable[[Step, Call, Result], str | None] = lambda step, call, result: None
    """Fires after a call that was not refused, and is no dialogue. Its text is added to the result."""
    disclose: Callable[[ToolContext, ExecutionPlan], Sequence[str]] = lambda context, plan: ()
    """Lines for the plan's question, on what it would do. The approved ones are in `permit["disclosed"]`."""
