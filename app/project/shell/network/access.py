"""What a command may reach, and what it tried to reach in vain."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ....core import trust
from ....core.hosts import LOCAL, Destination, HostRules, Pattern
from ....core.settings import Settings
from .tables import local_ports, program_on

_TOPIC = "host"
_MOST_NAMED = 5


@dataclass(frozen=True)
class Access:
    hosts: Sequence[str] = ()
    """Allowed beside those of the settings and of the answer `always`."""
    owner: str = ""
    """The conversation or run whose background servers the command can call."""

    def rules(self, root: Path, settings: Settings) -> HostRules:
        allowed = list(map(Pattern.parse, settings.allow_hosts))
        for name in (*self.hosts, *trust.trusted_names(root, _TOPIC)):
            with suppress(ValueError):
                # A registry's name comes from the project's files, which must not grant a wildcard.
                allowed += [] if "*" in name else [Pattern.parse(name)]
        return HostRules(allowed, list(map(Pattern.parse, settings.deny_hosts)))


@dataclass(frozen=True)
class Blocked:
    needs: Sequence[str] = ()
    """What the user can be asked to allow."""
    denied: Sequence[str] = ()
    unserved: Sequence[str] = ()
    """Local ports on which nothing listens outside the sandbox either."""

    @classmethod
    def of(cls, tried: Collection[Destination], rules: HostRules) -> Self:
        served = local_ports() if any(each.host == LOCAL for each in tried) else set()
        unserved = [each for each in tried if each.host == LOCAL and each.port not in served]
        rest = [each for each in tried if each not in unserved and not each.is_link_local]
        denied = [each for each in rest if rules.denies(each)]
        return cls(_names(each for each in rest if each not in denied), _names(denied), _names(unserved))

    def __bool__(self) -> bool:
        return bool(self.needs or self.denied or self.unserved)

    def only_local_needs(self) -> "Blocked":
        return Blocked([name for name in self.needs if name.startswith(f"{LOCAL}:")])

    def note(self, *, has_failed: bool) -> str:
        """Tells the model what was blocked, or it would blame the user's firewall."""
        notes = []
        if self.needs:
            notes.append(f"The sandbox blocked {in_words(self.needs)}; the user's network is not at fault.")
        if self.needs and not has_failed:
            notes.append("The user is asked about that only when a command fails.")
        if self.denied:
            notes.append(f"The user's setting deny_hosts blocked {in_words(self.denied)}.")
        if self.unserved and has_failed:
            notes.append(f"Nothing listened on {', '.join(self.unserved)}, in the sandbox or outside it.")
        return " ".join(notes)


def allow_always(root: Path, names: Iterable[str]) -> None:
    for name in names:
        trust.decide(root, _TOPIC, name, trusted=True, is_listed=True)


def in_words(names: Iterable[str]) -> str:
    return ", ".join(_described(name) for name in names)


def _described(name: str) -> str:
    host, _, port = name.rpartition(":")
    program = program_on(int(port)) if host == LOCAL else ""
    return f"{name} ({program})" if program else name


def _names(targets: Iterable[Destination]) -> list[str]:
    return list(dict.fromkeys(map(str, targets)))[:_MOST_NAMED]
