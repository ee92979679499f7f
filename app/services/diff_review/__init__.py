"""A review of the user's own changes."""

from .parts import Part, parts_of, why_left_out
from .reviewing import report_of, review_part, worst_first

__all__ = ["Part", "parts_of", "report_of", "review_part", "why_left_out", "worst_first"]
