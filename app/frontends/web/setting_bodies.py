"""What the requests and responses for settings, tools and MCP servers hold."""

from typing import Any

from pydantic import StrictBool

from .bodies import Body, Text


class Models(Body):
    """Each is empty if its server does not answer."""

    ollama: list[str]
    openai: list[str]


class Connection(Body):
    server: str
    model: str
    window: int
    embeds: bool
    """Whether the embedding model answers too."""
    embeddings: str
    """Its name and size, or what is wrong."""


class ServerForm(Body):
    name: Text
    target: Text
    """The command line, or the address."""
    values: dict[Text, Text]
    """Variables or headers. `(hidden)` keeps the stored value."""


class Switch(Body):
    enabled: StrictBool


class ShownSettings(Body):
    values: dict[str, Any]
    overridden: dict[str, str]
    """Settings whose saved value has no effect, each with the flag or variable that outranks it."""
    withheld: list[str]
    """Keys that are not sent, because they belong to another address than the one in force."""
    problems: dict[str, str]
    """What is wrong with each bad or unknown setting. No task starts until they are mended."""
    ignored: list[str]
    """What this folder's files ask for in vain, and why."""
