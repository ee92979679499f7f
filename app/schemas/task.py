from typing import Literal

from pydantic import BaseModel

TaskType = Literal["analysis", "editing", "debugging", "refactoring"]
Status = Literal["answered", "passed", "unchecked", "failed", "rejected", "cancelled"]
Mode = Literal["plan", "ask", "auto"]
Effect = Literal["reads", "reaches_out", "runs", "plans", "writes"]
Ending = Literal["done", "planned", "no_change", "cannot", "stalled", "no_tools"]
"""How the agent's loop ended."""


class TaskClassification(BaseModel):
    task_type: TaskType
    reasoning: str = ""
