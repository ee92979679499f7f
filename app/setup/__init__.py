"""Getting a model running, keeping it running, and saying what is wrong when it is not."""

from .server import ensure_server, stop_server

__all__ = ["ensure_server", "stop_server"]
