from pydantic import BaseModel


class ExecutionPlan(BaseModel):
    objective: str
    files_to_inspect: list[str] = []
    files_to_change: list[str] = []
    """The only files that may be written without a further question. They need not exist yet."""
    steps: list[str] = []
    risks: list[str] = []
    commands: list[str] = []
    """Commands that the model may run without a further question."""
    tests_to_update: list[str] = []
    """Test files whose expectations may change, because the task changes behaviour on purpose."""
    suspects: list[str] = []
    """Where the evidence puts a fault, as `path::function`, the likeliest first. No model fills this."""
    witness: str = ""
    """The one of `files_to_change` that gains a test of the task, if one can be written. Code fills this."""
