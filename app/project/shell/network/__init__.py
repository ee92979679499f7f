"""The sandbox's network: the ways out that the user has allowed, and the way in to a server."""

from .access import Access, Blocked, in_words
from .gateway import Guest, joined
from .publishing import Served

__all__ = ["Access", "Blocked", "Guest", "Served", "in_words", "joined"]
