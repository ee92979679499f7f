"""`mini-cursor setup`: the questions and the progress bars."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from rich import progress as bars

from ...core.errors import SetupError, Unobtainable
from ...core.llm import model_profile
from ...core.models.http import is_loopback
from ...core.scope import Scope, showing_notices
from ...core.settings import Settings, without_login
from ...setup import catalog, provision, runtime, stop_server
from ...setup.catalog import Pair
from ...setup.choice import with_values
from ...setup.machine import Progress, show_size
from ...setup.offers import Offer, named_pair, next_choice, offers
from ...setup.provision import Needs
from ...setup.running_servers import ServedModel
from .screen import console, is_interactive, is_yes, plain, read_line, say


def setup(
    root: Path,
    flags: dict[str, Any],
    *,
    starter: bool = False,
    yes: bool = False,
    stop: bool = False,
    remove: bool = False,
) -> int:
    if starter + stop + remove + bool(flags.get("model")) > 1:
        raise SetupError("Give only one of --starter, --model, --stop and --remove.")
    with showing_notices(root, flags, say) as scope:
        if stop:
            say("Stopped Ollama." if stop_server() else "No server that setup started is running.")
        elif remove:
            _remove(root, yes)
        else:
            with provision.setting_up():
                _set_up(scope, starter, yes)
    return 0


def _set_up(scope: Scope, starter: bool, yes: bool) -> None:
    settings = scope.settings
    url = None
    choice: Pair | ServedModel | None
    try:
        url = provision.find_ollama(scope.root, settings)
    except SetupError as error:
        if starter or yes or scope.flags.get("model"):
            raise
        # An OpenAI-compatible server needs no Ollama, so the menu is still of use.
        say(str(error))
    if starter:
        choice = catalog.STARTER
    elif name := scope.flags.get("model"):
        choice = named_pair(settings, url, name)
    else:
        choice = _choose(offers(settings, url), yes)
    if isinstance(choice, ServedModel):
        _report(provision.use_served(scope, choice))
    elif choice and scope.flags.get("model"):
        _report(_set_up_named(scope, url, choice, yes))
    elif choice:
        _report(_set_up_or_next(scope, url, choice, yes))
    else:
        _report(_set_up_openai(scope))


def _report(chosen: Settings) -> None:
    model = model_profile(chosen)
    say(f"Ready: {model.name} at {without_login(chosen.chat_url)}, with a window of {model.window:,} tokens.")
    if "window" not in model.sources:
        say("If the server has another window, give it with MINI_CURSOR_CONTEXT_WINDOW or in your config.")
    elif model.size == "small" or model.name == catalog.STARTER.chat.name:
        say(catalog.STARTER_CAVEAT)


def _choose(menu: list[Offer], yes: bool) -> Pair | ServedModel | None:
    """None stands for a server whose address the user will type."""
    default = next((number for number, offer in enumerate(menu, 1) if offer.fits), 1)
    if yes:
        return menu[default - 1].choice
    choices = {str(number): offer.choice for number, offer in enumerate(menu, 1)}
    say("Which model should Mini Cursor use?")
    for number, offer in enumerate(menu, 1):
        say(f"  {number}. {offer.text}")
    say(f"  {len(menu) + 1}. An OpenAI-compatible server, such as llama.cpp, LM Studio or vLLM")
    while (answer := _ask(f"Choose [{default}]: ") or str(default)) != str(len(menu) + 1):
        if answer in choices:
            return choices[answer]
        say(f"Type a number from 1 to {len(menu) + 1}.")
    return None


def _set_up_named(scope: Scope, url: str | None, pair: Pair, yes: bool) -> Settings:
    try:
        return _set_up_ollama(scope, url, pair, yes)
    except Unobtainable as error:
        raise SetupError(f"{error} Run setup again to go on, or try `setup --starter`.") from error


def _set_up_or_next(scope: Scope, url: str | None, pair: Pair, yes: bool) -> Settings:
    while True:
        try:
            return _set_up_ollama(scope, url, pair, yes)
        except Unobtainable as error:
            if (following := next_choice(pair)) is None:
                raise
            say(f"{error}\nThe next choice is {following.chat.name}.")
            # The attempt may have installed Ollama.
            pair, url = following, url or provision.find_ollama(scope.root, scope.settings)


def _set_up_ollama(scope: Scope, url: str | None, pair: Pair, yes: bool) -> Settings:
    needs = provision.needs_of(scope.root, scope.settings, url, pair)
    if (needs.ollama or needs.models) and not _agrees_to(needs, yes):
        if needs.ollama or pair.chat in needs.models:
            raise SetupError("No model was downloaded. Run `mini-cursor setup` when you want a model.")
        say("Without an embedding model, search will match words only.")
        pair = replace(pair, embed=None)
    with _progress() as progress:
        return provision.provide(scope, url, pair, progress)


def _agrees_to(needs: Needs, yes: bool) -> bool:
    say("To download:")
    if needs.ollama:
        say(f"  a private Ollama, from {runtime.CHANNEL}: {runtime.SIZE_NOTE}")
    for model in needs.models:
        size = show_size(model.download_size) if model.size else "size unknown"
        if model.source:
            say(f"  {model.source.repository}, from Hugging Face: {size} ({show_size(model.size)} is kept)")
        else:
            say(f"  {model.name}, from Ollama's library: {size}")
    return yes or _confirm("Download? [Y/n] ", default=True)


def _set_up_openai(scope: Scope) -> Settings:
    address = _required("Address, such as http://localhost:8080/v1: ")
    url = str(with_values(scope.settings, {"openai_base_url": address}).openai_base_url)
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
    folders = provision.removable_folders()
    if not folders:
        say("Setup has installed nothing here.")
        return
    say("This stops the server that setup started, and deletes:")
    for folder in folders:
        say(f"  {folder}")
    if not (yes or _confirm("Delete? [y/N] ", default=False)):
        raise SetupError("Nothing was deleted.")
    provision.remove(root)
    say("Removed.")


@contextmanager
def _progress() -> Iterator[Progress]:
    """A bar for each step on a terminal; elsewhere a line for each tenth."""
    tasks: dict[str, bars.TaskID] = {}
    tenths: dict[str, int] = {}
    columns = bars.BarColumn(20), bars.DownloadColumn(), bars.TimeRemainingColumn(compact=True)
    display = bars.Progress(bars.TextColumn("{task.description}", markup=False), *columns, console=console())

    def draw(label: str, done: int, total: int) -> None:
        if not total:
            say(f"{label}...")
        elif label in tasks:
            display.update(tasks[label], completed=done, total=total)
        else:
            tasks[label] = display.add_task(plain(label), completed=done, total=total)

    def write(label: str, done: int, total: int) -> None:
        tenth = 10 * done // total if total else -1
        if tenth > tenths.get(label, -2):
            tenths[label] = tenth
            say(f"{label}: {show_size(done)} of {show_size(total)}" if total else f"{label}...")

    if is_interactive():
        with display:
            yield draw
    else:
        yield write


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
    answer = _ask(prompt)
    return is_yes(answer) if answer else default
