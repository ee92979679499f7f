"""The registries that the user and the project have configured for a package manager."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from string import Template
from urllib.parse import urlsplit

from ...ignore import is_ignored
from ..environment import places_around, withheld_variables
from .commands import Download
from .configs import Files, Setting
from .managers import DOWNLOAD_HOSTS, SOURCES, Sources

_ADDRESS = r"""https?://[^\s"',|]+"""
REFERENCE = re.compile(r"\$\{?(?:env\.)?(\w[\w.]*)(?::?-([^}]*))?\??\}?")
"""A variable in a config, and its default."""


@dataclass(frozen=True)
class Config:
    sources: Sources
    user: Sequence[Setting]
    project: Sequence[Setting]
    locked: set[str]
    """The hosts that the lock files download from."""

    @property
    def hosts(self) -> set[str]:
        settings = [*self.user, *self.project]
        hosts = self.locked | self.registries_in(settings)
        if not self.sources.is_replaced(settings):
            hosts |= hosts_in([self.sources.public])
        return hosts | {DOWNLOAD_HOSTS[host] for host in hosts & DOWNLOAD_HOSTS.keys()}

    def registries_in(self, settings: Iterable[Setting]) -> set[str]:
        values = [value for key, value in settings if re.fullmatch(self.sources.addresses, key)]
        secrets = withheld_variables()
        known = {name: value for name, value in os.environ.items() if name not in secrets}
        known |= {
            key.rpartition(".0.")[2]: value for key, value in self.project if key.startswith("properties.")
        }

        def expanded(found: re.Match[str]) -> str:
            return known.get(found[1]) or known.get(found[1].lower()) or found[2] or "$"

        return hosts_in(REFERENCE.sub(expanded, value) for value in values)


def configured_for(download: Download, files: Files) -> Iterator[Config]:
    places = _places(download.folder, files.root)
    lists = [places[0] / name for name in download.lists if _is_the_projects(places[0] / name, files.root)]
    is_yarn_1 = download.manager == "yarn" and _uses_yarn_1(places, files)
    for sources in SOURCES["yarn 1" if is_yarn_1 else download.manager]:
        user = [Setting(name.lower(), value) for name, value in os.environ.items()]
        user = [setting for setting in user if re.fullmatch(sources.variables, setting.key)]
        user += [setting for file in _user_files(sources) for setting in files.settings(file)]
        configs = [*_among(places, sources.project_files), *lists]
        project = [setting for file in configs for setting in files.settings(file)]
        locks = map(files.text, [*_among(places, sources.lock_files), *lists])
        pattern = re.compile(rf"(?:{sources.locked})(?:\w+\+)?({_ADDRESS})", re.MULTILINE)
        locked = hosts_in(found for text in locks for found in pattern.findall(text))
        yield Config(sources, user, project, locked)


def hosts_in(texts: Iterable[str]) -> set[str]:
    """The web addresses in the texts, each as `host:port`."""
    hosts = set()
    for origin in {found for text in texts for found in re.findall(r"""(?i)https?://[^\s"',|/]+""", text)}:
        with suppress(ValueError):
            address = urlsplit(origin)
            name = (address.hostname or "").encode("idna").decode()
            # Maven's own settings block plain HTTP with a mirror at 0.0.0.0.
            if re.fullmatch(r"[\w.:-]+", name) and name != "0.0.0.0":
                port = address.port or (443 if address.scheme == "https" else 80)
                hosts.add(f"[{name}]:{port}" if ":" in name else f"{name}:{port}")
    return hosts


def _places(folder: Path, root: Path) -> list[Path]:
    folder = Path(os.path.realpath(folder))
    folder = folder if os.path.isdir(folder) else folder.parent  # noqa: PTH112
    return places_around(root, folder if _is_the_projects(folder, root) else root)


def _is_the_projects(path: Path, root: Path) -> bool:
    """What a command has written to an ignored or outer place is not recorded, and so grants nothing."""
    path = Path(os.path.realpath(path))
    return path.is_relative_to(root) and not is_ignored(root, path.relative_to(root).as_posix())


def _among(places: Sequence[Path], names: str) -> Iterator[Path]:
    for place in places:
        for name in names.split():
            yield from place.glob(name) if "*" in name else [place / name]


def _uses_yarn_1(places: Sequence[Path], files: Files) -> bool:
    if "@yarnpkg" in os.path.realpath(shutil.which("yarn") or "/"):
        return False
    texts = map(files.text, _among(places, "package.json .yarnrc.yml yarn.lock"))
    return not any(re.search(r'(?m)"yarn@(?!1\.)|^(yarnPath|__metadata):', text) for text in texts)


def _user_files(sources: Sources) -> Iterator[Path]:
    home = Path.home()
    places = {
        "NPM_CONFIG_USERCONFIG": str(home / ".npmrc"),
        "CARGO_HOME": str(home / ".cargo"),
        **{name.upper(): value for name, value in os.environ.items() if value},
        "CONFIG": os.environ.get("XDG_CONFIG_HOME") or str(home / ".config"),
        "SUPPORT": str(home / "Library/Application Support"),
    }
    for program in re.findall(r"\$PREFIX_(\w+)", sources.user_files):
        if found := shutil.which(program):
            places[f"PREFIX_{program}"] = str(Path(found).resolve().parent.parent)
    for name in sources.user_files.split():
        with suppress(KeyError):
            yield Path(os.path.expanduser(Template(name).substitute(places)))  # noqa: PTH111
