"""The sandbox's network: the ways out that the user has allowed, and the way in to a server."""

from .access import Access, Blocked, allow_always, in_words
from .gateway import Guest, allow_servers, joined, server_ports
from .publishing import Served

__all__ = [
    "Access",
    "Blocked",
    "Guest",
    "Served",
    "allow_always",
    "allow_servers",
    "in_words",
    "joined",
    "server_ports",
]
