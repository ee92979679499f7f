"""Which changed code a test run runs, as each language's own coverage tool tells."""

from .measuring import measure
from .spots import changed_spots

__all__ = ["changed_spots", "measure"]
