from langchain_core.messages import BaseMessage

from ..schemas.plan import ExecutionPlan
from .brief import Brief, prompt, sections

_SYSTEM = (
    "Carry out the approved plan with the tools. Make the smallest change that does the task, and keep "
    "comments and style. Never weaken a test. The tests and the plan's commands run after you finish. "
    "When the work is done, say so in one sentence and call no tool."
)

REPEATING = "You are repeating yourself. Use what you have already seen, and do something different."
CUT_OFF = "Your reply was cut off, so none of it was run. Make a smaller edit."


def work(brief: Brief, plan: ExecutionPlan) -> list[BaseMessage]:
    outline = sections(
        ("Plan", "\n".join([plan.objective, *(f"- {step}" for step in plan.steps)])),
        ("Files to read", ", ".join(plan.files_to_inspect)),
        ("Files to change", ", ".join(plan.files_to_change)),
        ("The evidence points at", ", ".join(plan.suspects)),
        ("Tests whose expectations may change", ", ".join(plan.tests_to_update)),
    )
    return prompt(_SYSTEM, brief.background(), brief.request(), outline)


def retry(feedback: str) -> str:
    return f"The change is not right yet. Correct it.\n{feedback}"
