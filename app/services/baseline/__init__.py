"""The checks' results on the code as it was, with as little waiting as possible."""

from .background import baseline_for, end_baseline, is_outdated
from .reports import receipt_line
from .rounds import run_round
from .unseen import able_to_see, documents_named

__all__ = [
    "able_to_see",
    "baseline_for",
    "documents_named",
    "end_baseline",
    "is_outdated",
    "receipt_line",
    "run_round",
]
