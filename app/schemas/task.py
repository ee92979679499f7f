from typing import Literal

from pydantic import BaseModel

TaskType = Literal["analysis", "editing", "debugging", "refactoring"]
Status = Literal["answered", "passed", "unchecked", "failed", "rejected", "cancelled"]


class TaskClassification(BaseModel):
    task_type: TaskType
    reasoning: str = ""
