"""Which parts of the folders that the sandbox empties a command still needs to read."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ...git_layout import own_repository
from ..environment import outer_top

_TOOL_VARIABLE = re.compile(r"(?!XDG_)(.*(HOME|ROOT|PREFIX|PATH|MODCACHE)|VIRTUAL_ENV)")
_MAX_LINKS = 10


def needed_paths(
    command: str, root: Path, variables: Mapping[str, str], emptied: Sequence[Path]
) -> list[Path]:
    """The installations under `emptied` that hold the command's programs, or their link targets."""

    def is_hidden(path: Path) -> bool:
        return any(path.is_relative_to(place) and path != place for place in emptied)

    places: set[Path] = set()
    for path in _named_paths(command, root, variables):
        with suppress(OSError, ValueError):
            if path.is_absolute() and path.exists():
                local = path.name == "bin" and (is_hidden(path) or path.is_relative_to(root))
                for start in (path, *_links_in(path)) if local else (path,):
                    for step in _link_chain(start):
                        installation = _installation(step)
                        places |= {installation if is_hidden(installation) else step}
    kept = {place for place in places if is_hidden(place) and not place.is_relative_to(root)}
    return sorted(
        place for place in kept if kept.isdisjoint(place.parents) and (place.is_dir() or place.is_file())
    )


def _named_paths(command: str, root: Path, variables: Mapping[str, str]) -> Iterator[Path]:
    for name, value in variables.items():
        if _TOOL_VARIABLE.fullmatch(name):
            yield from map(Path, value.split(os.pathsep))
    for quoted, word in re.findall(r"""["'](/[^"']+)["']|([^\s"';|&=()<>]+)""", command)[:200]:
        yield Path(quoted or (word if "/" in word else shutil.which(word, path=variables["PATH"]) or ""))
    yield from (root / "node_modules", outer_top(root))
    if environment := variables.get("VIRTUAL_ENV"):
        yield from _linked_packages(Path(environment))
    if repository := own_repository(root):
        yield from (repository.top, repository.common)


def _linked_packages(environment: Path) -> Iterator[Path]:
    """Folders that an environment imports from, as after `pip install -e ../library`."""
    for file in environment.glob("lib/*/site-packages/*.pth"):
        with suppress(OSError, ValueError):
            yield from map(Path, file.read_text().splitlines())


def _links_in(folder: Path) -> list[Path]:
    with os.scandir(folder) as entries:
        return [Path(entry.path) for entry in entries if entry.is_symlink() and "/" in os.readlink(entry)]  # noqa: PTH115


def _link_chain(path: Path) -> Iterator[Path]:
    yield path.resolve()
    for _ in range(_MAX_LINKS):
        path = Path(os.path.normpath(path))
        yield path
        if not path.is_symlink():
            return
        path = path.parent / path.readlink()


def _installation(path: Path) -> Path:
    """A program needs the libraries that were installed beside its `bin` folder."""
    for place in reversed((path, *path.parents)):
        if place.name == "node_modules":
            return place
    for place in (path, path.parent):
        if place.name in ("bin", "shims"):
            return place.parent
    return path
