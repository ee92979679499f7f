from pydantic import BaseModel


class ReviewResult(BaseModel):
    requires_changes: bool
    feedback: str = ""
