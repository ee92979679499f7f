"""The chat's commands that show or change the model, index, tools, servers and settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from textwrap import shorten

from ...core.errors import SetupError
from ...core.scope import Scope, entered
from .talk import Talk

_ROW_WIDTH = 79


@contextmanager
def _busy(talk: Talk) -> Iterator[Scope]:
    """A server may be slow to start. Meanwhile the status line runs, and notices are shown."""
    talk.screen.wait()
    try:
        with entered(Scope(talk.session.root, talk.session.flags, emit=talk.screen)) as scope:
            yield scope
    finally:
        talk.screen.rest()


def model(talk: Talk, name: str) -> None:
    from ...core.config import load_settings
    from ...core.llm import model_profile, ollama_models
    from ...setup import ensure_server

    with _busy(talk) as scope:
        settings = load_settings(scope.root, scope.flags | ({"model": name} if name else {}))
        ensure_server(settings)
        if name:
            window = model_profile(settings).window
            talk.session.flags["model"] = name
            talk.screen.say(f"Using {name} until you quit. Its window is {window:,} tokens.")
            return
        talk.screen.say(f"The model is {settings.chat_model}. /model NAME changes it.")
        for installed in [] if settings.uses_openai else ollama_models(settings):
            if installed.removesuffix(":latest") != settings.embed_model.removesuffix(":latest"):
                talk.screen.say(f"  {installed}")


def index(talk: Talk, _: str) -> None:
    from .index import index

    index(talk.session.root, talk.session.flags)


def tool_names(talk: Talk) -> list[str]:
    with _busy(talk) as scope:
        from ...tools.catalog import list_tools

        return [tool.name for tool in list_tools(scope.root, scope.flags)]


def tools(talk: Talk, _: str) -> None:
    with _busy(talk) as scope:
        from ...tools.catalog import list_tools

        found = list_tools(scope.root, scope.flags)
    for source in dict.fromkeys(tool.source for tool in found):
        talk.screen.say(source, "bold")
        for tool in (tool for tool in found if tool.source == source):
            lead = f"  {'on ' if tool.enabled else 'off'} {tool.name:<21} "
            about = shorten(tool.description, max(_ROW_WIDTH - len(lead), 20), placeholder="...")
            talk.screen.say(lead + about, None if tool.enabled else "dim")


def switch(talk: Talk, name: str, *, enabled: bool) -> None:
    with _busy(talk) as scope:
        from ...tools.catalog import set_enabled

        names = set_enabled(scope.root, scope.flags, name, enabled)
    talk.screen.say("\n".join(f"{each} is {'enabled' if enabled else 'disabled'}." for each in names))


def switch_all(talk: Talk, *, enabled: bool) -> None:
    with _busy(talk) as scope:
        from ...tools.catalog import set_all

        set_all(scope.root, scope.flags, enabled)
    talk.screen.say(f"Every tool is {'enabled' if enabled else 'disabled'}.")


def mode(talk: Talk, name: str) -> None:
    if name.lower() not in ("all", "selective"):
        raise SetupError("/mode takes all or selective for tools, and plan, ask or auto for permissions.")
    with _busy(talk):
        from ...tools.catalog import set_mode

        set_mode(name.lower())
    talk.screen.say(f"The tool mode is {name.lower()}. /tools shows what the model is offered.")


def servers(talk: Talk, _: str) -> None:
    with _busy(talk) as scope:
        from ...tools.mcp_servers import server_states

        states = server_states(scope.root, scope.flags)
    for server in states:
        talk.screen.say(f"{server.name}: {server.status}", "bold")
        talk.screen.say(f"  {server.target} ({server.source})", "dim")
        if server.tools:
            talk.screen.say(f"  Tools: {', '.join(server.tools)}")
    if not states:
        talk.screen.say("No MCP server is set up. /mcp-config adds one.")


def config(talk: Talk, _: str) -> None:
    from .configure import configure

    configure(talk.session.root, talk.session.flags)


def mcp_config(talk: Talk, _: str) -> None:
    from .configure import configure_servers

    configure_servers(talk.session.root, talk.session.flags)
