"""`mini-cursor setup`: the questions and the progress bars."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...core.errors import SetupError, Unobtainable
from .screen import console, is_interactive, plain, read_line

if TYPE_CHECKING:
    from ...core.scope import Scope
    from ...core.settings import Settings
    from ...setup.catalog import Pair
    from ...setup.machine import Progress
    from ...setup.offers import Offer
    from ...setup.provision import Needs
    from ...setup.running_servers import ServedModel


def setup(
    root: Path,
    flags: dict[str, Any],
    *,
    starter: bool = False,
    yes: bool = False,
    stop: bool = False,
    remove: bool = False,
) -> int:
    from ...setup import provision, stop_server

    if starter + stop + remove + bool(flags.get("model")) > 1:
        raise SetupError("Give only one of --starter, --model, --stop and --remove.")
    with noticing(root, flags) as scope:
        if stop:
            _say("Stopped Ollama." if stop_server() else "No server that setup started is running.")
        elif remove:
            _remove(root, yes)
        else:
            with provision.setting_up():
                _set_up(scope, starter, yes)
    return 0


@contextmanager
def noticing(root: Path, flags: dict[str, Any]) -> "Iterator[Scope]":
    """A scope whose notices are printed."""
    from ...core.scope import Scope, entered
    from ...schemas.events import Event, Notice

    def show(event: Event) -> None:
        if isinstance(event, Notice):
            _say(event.content)

    with entered(Scope(root, flags, emit=show)) as scope:
        yield scope


def _set_up(scope: "Scope", starter: bool, yes: bool) -> None:
    from ...setup import catalog, offers, provision
    from ...setup.running_servers import ServedModel

    settings = scope.settings
    url = None
    choice: Pair | ServedModel | None
    try:
        url = provision.find_ollama(scope.root, settings)
    except SetupError as error:
        if starter or yes or scope.flags.get("model"):
            raise
        # An OpenAI-compatible server needs no Ollama, so the menu is still of use.
        _say(str(error))
    if starter:
        choice = catalog.STARTER
    elif name := scope.flags.get("model"):
        choice = offers.named_pair(settings, url, name)
    else:
        choice = _choose(offers.offers(settings, url), yes)
    if isinstance(choice, ServedModel):
        _report(provision.use_served(scope, choice))
    elif choice and scope.flags.get("model"):
        _report(_set_up_ollama(scope, url, choice, yes))
    elif choice:
        _report(_set_up_or_next(scope, url, choice, yes))
    else:
        _report(_set_up_openai(scope))


def _report(chosen: "Settings") -> None:
    from ...core.llm import model_profile
    from ...core.settings import without_login
    from ...setup import catalog

    model = model_profile(chosen)
    _say(
        f"Ready: {model.name} at {without_login(chosen.chat_url)}, with a window of {model.window:,} tokens."
    )
    if "window" not in model.sources:
        _say("If the server has another window, give it with MINI_CURSOR_CONTEXT_WINDOW or in your config.")
    elif model.size == "small" or model.name == catalog.STARTER.chat.name:
        _say(catalog.STARTER_CAVEAT)


def _choose(offers: "list[Offer]", yes: bool) -> "Pair | ServedModel | None":
    """None stands for a server whose address the user will type."""
    default = next((number for number, offer in enumerate(offers, 1) if offer.fits), 1)
    if yes:
        return offers[default - 1].choice
    choices = {str(number): offer.choice for number, offer in enumerate(offers, 1)}
    _say("Which model should Mini Cursor use?")
    for number, offer in enumerate(offers, 1):
        _say(f"  {number}. {offer.text}")
    _say(f"  {len(offers) + 1}. An OpenAI-compatible server, such as llama.cpp, LM Studio or vLLM")
    while (answer := _ask(f"Choose [{default}]: ") or str(default)) != str(len(offers) + 1):
        if answer in choices:
            return choices[answer]
        _say(f"Type a number from 1 to {len(offers) + 1}.")
    return None


def _set_up_or_next(scope: "Scope", url: str | None, pair: "Pair", yes: bool) -> "Settings":
    from ...setup import offers, provision

    while True:
        try:
            return _set_up_ollama(scope, url, pair, yes)
        except Unobtainable as error:
            if (following := offers.next_choice(pair)) is None:
                raise
            _say(f"{error}\nThe next choice is {following.chat.name}.")
            # The attempt may have installed Ollama.
            pair, url = following, url or provision.find_ollama(scope.root, scope.settings)


def _set_up_ollama(scope: "Scope", url: str | None, pair: "Pair", yes: bool) -> "Settings":
    from ...setup import provision

    needs = provision.needs_of(scope.root, scope.settings, url, pair)
    if (needs.ollama or needs.models) and not _agrees_to(needs, yes):
        if needs.ollama or pair.chat in needs.models:
            raise SetupError("Nothing was downloaded. Run `mini-cursor setup` when you want a model.")
        _say("Without an embedding model, search will match words only.")
        pair = replace(pair, embed=None)
    with _progress() as progress:
        return provision.provide(scope, url, pair, progress)


def _agrees_to(needs: "Needs", yes: bool) -> bool:
    from ...setup import runtime
    from ...setup.machine import show_size

    _say("To download:")
    if needs.ollama:
        _say(f"  a private Ollama, from {runtime.CHANNEL}: {runtime.SIZE_NOTE}")
    for model in needs.models:
        size = show_size(model.download_size) if model.size else "size unknown"
        if model.source:
            _say(f"  {model.source.repository}, from Hugging Face: {size} ({show_size(model.size)} is kept)")
        else:
            _say(f"  {model.name}, from Ollama's library: {size}")
    return yes or _confirm("Download? [Y/n] ", default=True)


def _set_up_openai(scope: "Scope") -> "Settings":
    from ...core.models.http import is_loopback
    from ...core.settings import without_login
    from ...setup import choice, provision

    address = _required("Address, such as http://localhost:8080/v1: ")
    url = str(choice.with_values(scope.settings, {"openai_base_url": address}).openai_base_url)
    if not is_loopback(url) and not _confirm(
        f"Send your code to {without_login(url)}? [y/N] ", default=False
    ):
        raise SetupError("Nothing was changed. Run `mini-cursor setup` to choose another model.")
    model = _required("Model name: ")
    return provision.use_openai(scope, url, model, _ask_key())


def _ask_key() -> str | None:
    """Only on a terminal, where it can be hidden."""
    if is_interactive():
        with suppress(EOFError):
            return getpass.getpass("API key (Enter for none, or to use OPENAI_API_KEY): ").strip() or None
    return None


def _remove(root: Path, yes: bool) -> None:
    from ...setup import provision

    folders = provision.removable_folders()
    if not folders:
        _say("Setup has installed nothing here.")
        return
    _say("This stops the server that setup started, and deletes:")
    for folder in folders:
        _say(f"  {folder}")
    if not (yes or _confirm("Delete? [y/N] ", default=False)):
        raise SetupError("Nothing was deleted.")
    provision.remove(root)
    _say("Removed.")


@contextmanager
def _progress() -> "Iterator[Progress]":
    """A bar for each step on a terminal; elsewhere a line for each tenth."""
    from rich import progress as bars

    from ...setup.machine import show_size

    tasks: dict[str, bars.TaskID] = {}
    tenths: dict[str, int] = {}
    columns = bars.BarColumn(20), bars.DownloadColumn(), bars.TimeRemainingColumn(compact=True)
    display = bars.Progress(bars.TextColumn("{task.description}", markup=False), *columns, console=console())

    def draw(label: str, done: int, total: int) -> None:
        if not total:
            _say(f"{label}...")
        elif label in tasks:
            display.update(tasks[label], completed=done, total=total)
        else:
            tasks[label] = display.add_task(plain(label), completed=done, total=total)

    def write(label: str, done: int, total: int) -> None:
        tenth = 10 * done // total if total else -1
        if tenth > tenths.get(label, -2):
            tenths[label] = tenth
            _say(f"{label}: {show_size(done)} of {show_size(total)}" if total else f"{label}...")

    if is_interactive():
        with display:
            yield draw
    else:
        yield write


def _say(text: str) -> None:
    # Not through a console of its own, which would write across the progress bars.
    print(plain(text), flush=True)


def _ask(prompt: str) -> str:
    answer = read_line(plain(prompt))
    if answer is None:
        raise SetupError(
            "Setup needs an answer and has nobody to ask. Add --yes, as in `setup --starter --yes`."
        )
    return answer.strip()


def _required(prompt: str) -> str:
    while not (answer := _ask(prompt)):
        continue
    return answer


def _confirm(prompt: str, *, default: bool) -> bool:
    answer = _ask(prompt).lower()
    return answer in ("y", "yes") if answer else default
