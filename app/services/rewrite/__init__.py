"""The focused rewrite: show one function or small file, get its replacement as plain code."""

from .drafting import Edit, draft
from .regions import Region, regions_to_edit, suspects, variant

__all__ = ["Edit", "Region", "draft", "regions_to_edit", "suspects", "variant"]
