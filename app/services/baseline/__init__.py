"""The checks' results on the code as it was, at the cost of as little waiting as can be."""

from .background import baseline_for, end_baseline, keep_for_next_turn
from .inputs import read_inputs
from .reports import receipt_line, report_run
from .unseen import able_to_see, documents_named

__all__ = [
    "able_to_see",
    "baseline_for",
    "documents_named",
    "end_baseline",
    "keep_for_next_turn",
    "read_inputs",
    "receipt_line",
    "report_run",
]
