"""The system text, and the few lines that each stage adds to the transcript."""

from ..schemas.plan import ExecutionPlan
from .transcript import sections

SYSTEM = (
    "You are Mini Cursor, a coding agent in the user's project. Be brief, and reply in the user's language. "
    "Put calls that do not depend on each other in one reply."
)

ANSWER = "Answer the request from the project's code. Cite what you use as path:line."
CHAT = "Answer the request briefly."
ANSWER_NOW = "Answer now, from what you have seen."
PLAN = (
    "Read what you still need, then call propose_plan. "
    "Until the plan is approved, whatever a command writes is thrown away."
)
PLAN_OR_CONCLUDE = "Nothing has changed yet. Call propose_plan, or conclude if you will change nothing."
TEST_FIRST = "Unless a test shows the fault already, plan one that does, and write it before the fix."
EDIT = (
    "Approved. Carry out the whole plan now, by calling the tools. Keep the code's style, and never weaken "
    "a test. The project's checks run after your first reply that has no call, so keep that to one sentence."
)
FEEDBACK = (
    "The user did not approve, and says: {note}\nPropose another plan or, if that is a question, answer it."
)
PLAN_REFUSED = "The user refused this plan. The plan that was approved before still holds."
RETRY = "The change is not right yet. Correct it."
SUM_UP = (
    "Sum up this conversation in under 400 words. Your summary replaces it. Keep the user's rules and "
    "wishes, what was decided, found and changed (with paths), what failed or was undone, and what is left."
)

REPEATING = "You are repeating yourself. Use what you have already seen, and do something different."
CUT_OFF = "Your reply was cut off, so none of it was run. Do less in one reply."
BAD_CALL = "Your tool call was not run: {reason}\nTry again."


def plan_outline(plan: ExecutionPlan) -> str:
    return sections(
        ("Plan", "\n".join([plan.objective, *(f"- {step}" for step in plan.steps)])),
        ("Files to change", ", ".join(plan.files_to_change)),
        ("Commands", "\n".join(plan.commands)),
        ("Tests whose expectations may change", ", ".join(plan.tests_to_update)),
    )
