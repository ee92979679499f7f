"""The models that setup offers, best first."""

from dataclasses import dataclass

from ..core.settings import Settings, without_login
from .catalog import BY_NAME, DEFAULT, LIBRARY_EMBEDDER, RECOMMENDED, STARTER, Model, Pair
from .machine import memory_needed, runs_well, show_size, total_memory
from .models import Installed, local_models
from .running_servers import ServedModel, served_models


@dataclass(frozen=True)
class Offer:
    choice: Pair | ServedModel
    text: str
    fits: bool
    """This machine has the memory for it."""


def offers(settings: Settings, url: str | None) -> list[Offer]:
    """The user's own models, the one in use first, and then those that setup can fetch."""
    installed = local_models(url) if url else []
    own = [entry for entry in installed if "completion" in entry.capabilities]
    own.sort(key=lambda e: (not _same(e.model, settings.model), "tools" not in e.capabilities, -e.model.size))
    found = [_offer(_pair(settings, entry.model, installed), _describe(entry)) for entry in own]
    for served in served_models(settings):
        offer = Offer(
            served, f"{served.name}: served by {served.server} at {without_login(served.url)}", True
        )
        is_in_use = (served.url, served.name) == (settings.openai_base_url, settings.openai_model)
        found.insert(0 if is_in_use else len(found), offer)
    notes = {DEFAULT: "for real work"}
    if (best := next(filter(runs_well, RECOMMENDED), DEFAULT)) != DEFAULT:
        notes = {best: "the best for this machine's memory", DEFAULT: "an older model"}
    downloads = [(Pair(model, LIBRARY_EMBEDDER), note) for model, note in notes.items()]
    for pair, note in [*downloads, (STARTER, "a small starter, only for trying the tool")]:
        if not any(_same(entry.model, pair.chat.name) for entry in own):
            names = " with ".join(model.name for model in pair.models)
            size = show_size(sum(model.download_size for model in pair.models))
            kept = f", {show_size(pair.chat.size)} once converted" if pair.chat.source else ""
            found.append(_offer(pair, f"{names}: {note} ({size} to download{kept})"))
    return found


def next_choice(failed: Pair) -> Pair | None:
    """For a download that cannot be had. The starter comes last, and from another host."""
    if failed.chat not in RECOMMENDED:
        return None
    smaller = RECOMMENDED[RECOMMENDED.index(failed.chat) + 1 :]
    return Pair(smaller[0], failed.embed) if smaller else STARTER


def named_pair(settings: Settings, url: str | None, name: str) -> Pair:
    return _pair(settings, BY_NAME.get(name, Model(name)), local_models(url) if url else [])


def _pair(settings: Settings, chat: Model, installed: list[Installed]) -> Pair:
    """With an embedding model that the user has, or else the one that we would fetch beside `chat`."""
    own = [entry.model for entry in installed if "embedding" in entry.capabilities]
    fetched = STARTER.embed if chat.source else LIBRARY_EMBEDDER
    return Pair(chat, min(own, key=lambda model: not _same(model, settings.embed_model), default=fetched))


def _same(model: Model, name: str) -> bool:
    return model.name == name.removesuffix(":latest")


def _describe(entry: Installed) -> str:
    tools = "calls tools" if "tools" in entry.capabilities else "cannot call tools"
    return f"{entry.model.name}: installed, {tools} ({show_size(entry.model.size)})"


def _offer(pair: Pair, text: str) -> Offer:
    needed = memory_needed(pair.chat)
    fits = needed <= total_memory()
    return Offer(pair, text if fits else f"{text}; needs {show_size(needed)} of memory, too much here", fits)
