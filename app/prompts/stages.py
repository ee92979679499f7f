"""The system text, and the instructions of the stages that run a tool loop."""

from collections.abc import Sequence

from ..schemas.plan import ExecutionPlan
from .transcript import sections

SYSTEM = "You are Mini Cursor, a coding agent in the user's project. Follow the latest instruction. Be brief."

ANSWER = "Answer the request from the project's code. Cite what you use as path:line. Change nothing."
CHAT = "Answer the request briefly."
ABOUT_PLAN = "Answer the user's question about the plan, briefly. The plan stays as it is."
ANSWER_NOW = "Answer now, from what you have seen."
EXPLORE = (
    "Before you plan, read what you still need, and change nothing yet. "
    "Then say in at most three sentences what must change and where, or what causes the fault."
)
EDIT = (
    "Carry out the approved plan with the tools. Make the smallest change that does the task, and keep "
    "comments and style. Never weaken a test. The tests and the plan's commands run after you finish. "
    "When the work is done, say so in one sentence and call no tool."
)
NEXT_STEP = "Go on with the plan."
RETRY = "The change is not right yet. Correct it."
REPORT = "Tell the user briefly what the output means for the request."
TRY_AGAIN = "If you can mend the command that failed, run it again. If not, call conclude with cannot."

REPEATING = "You are repeating yourself. Use what you have already seen, and do something different."
CUT_OFF = "Your reply was cut off, so none of it was run. Make a smaller edit."
BAD_CALL = "Your tool call was not run: {reason}\nTry again."
TOO_MANY_CALLS = "Only your first {count} calls were run. Send the others again."


def plan_outline(plan: ExecutionPlan) -> str:
    return sections(
        ("Plan", "\n".join([plan.objective, *(f"- {step}" for step in plan.steps)])),
        ("Files to change", ", ".join(plan.files_to_change)),
        ("Commands", "\n".join(plan.commands)),
        ("The evidence points at", ", ".join(plan.suspects)),
        ("Tests whose expectations may change", ", ".join(plan.tests_to_update)),
    )


def step(files: Sequence[str]) -> str:
    return f"This step is the part in {', '.join(files)}. If that needs no change, say so."
