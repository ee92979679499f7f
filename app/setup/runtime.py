"""A private Ollama from conda-forge, installed without root into a folder of ours."""

import asyncio
import os
import shutil
from pathlib import Path

from ..core.errors import SetupError
from ..core.paths import state_dir
from .machine import Progress, require_disk, writing_to
from .models import downloads_folder

CHANNEL = "conda-forge"
PACKAGE = "ollama >=0.24"
"""The newest that the channel has. The starter's import needs at least this one."""
SIZE_NOTE = "about 25 MB, and much more with an NVIDIA GPU"
UNPACKED_RATIO = 8
"""Disk for each downloaded byte: packages unpack to about four times their size, and may be copied once."""


def private_folder() -> Path:
    return state_dir() / "ollama"


def private_models() -> Path:
    return private_folder() / "models"


def program_folders() -> list[str]:
    """Where conda puts programs, and on Windows their libraries."""
    prefix = private_folder() / "program"
    return [str(prefix / "bin"), str(prefix / "Library" / "bin"), str(prefix)]


def private_program() -> str | None:
    return _program_in(program_folders())


def program_on_path() -> str | None:
    return _program_in(os.get_exec_path())


def _program_in(folders: list[str]) -> str | None:
    """Never from the current folder or a relative one, where a repository could supply the program."""
    paths = [Path(folder, "ollama.exe" if os.name == "nt" else "ollama") for folder in folders]
    return next((str(path) for path in paths if path.is_absolute() and shutil.which(path)), None)


def install_private(progress: Progress) -> None:
    """Built beside its place and then renamed, so it is there whole or not at all."""
    from rattler.exceptions import GatewayError, InstallerError, IoError, SolverError

    prefix, part = private_folder() / "program", private_folder() / "program.part"
    cache = downloads_folder() / "conda"
    progress("Installing Ollama", 0, 0)
    try:
        with writing_to(private_folder()):
            for leftover in (part, prefix):
                shutil.rmtree(leftover, ignore_errors=True)
            size = asyncio.run(_install(part, prefix, cache))
            part.replace(prefix)
    except (GatewayError, InstallerError, IoError, SolverError) as error:
        cause = " ".join(str(error).split())[:300].rstrip(".")
        raise SetupError(
            f"Could not install Ollama from {CHANNEL}: {cause}. Try again, or get it from ollama.com."
        ) from error
    finally:
        shutil.rmtree(part, ignore_errors=True)
    shutil.rmtree(cache, ignore_errors=True)
    progress("Installing Ollama", size, size)


async def _install(part: Path, prefix: Path, cache: Path) -> int:
    from rattler import Gateway, VirtualPackage, install, solve

    gateway = Gateway(cache_dir=cache / "index")
    records = await solve([CHANNEL], [PACKAGE], gateway=gateway, virtual_packages=VirtualPackage.detect())
    size = sum(record.size or 0 for record in records)
    require_disk(part.parent, size * UNPACKED_RATIO)
    await install(
        records, part, cache_dir=cache / "packages", alternative_target_prefix=prefix, show_progress=False
    )
    return size
