"""Getting a model running, keeping it running, and saying what is wrong when it is not."""

from .server import ensure_server, stop_server
from .upgrade import mention_new_starter

__all__ = ["ensure_server", "mention_new_starter", "stop_server"]
