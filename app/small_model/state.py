from ..graph.state import AgentState, Json
from ..schemas.transcript import Call
from .moves import Move


class RewriteState(AgentState, total=False):
    """The executor's private keys. They are unset when a pass begins."""

    judges: list[str]
    """The tests that must pass. With none, each planned file is rewritten once."""
    failing: list[str]
    """The judges that still fail."""
    failure: str
    """How they fail."""
    before: list[Json]
    """The test results that a candidate's results are compared with."""
    moves: list[Move]
    """The candidates that are still to be written."""
    tried: list[str]
    """A digest of each candidate so far, so that none is tested twice."""
    files: list[str]
    """With no judges, the planned files that are still to be rewritten."""
    candidate: Call | None
    move: Move | None
    """The move that gave `candidate`, if tests are to judge it."""
    is_example: bool
    """`candidate` adds the test of the user's example."""
    position: int
    """The journal's position that a candidate is taken back to."""
