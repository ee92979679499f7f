"""A private Ollama from conda-forge, installed without root into a folder of ours."""

import asyncio
import os
import shutil
from pathlib import Path

from ...core.errors import SetupError
from ...core.paths import state_dir
from .machine import Progress, require_disk, writing_to
from .models import downloads_folder

CHANNEL = "conda-forge"
PACKAGE = "ollama 0.24.*"
"""The release that the starter models' import was tested with."""
SIZE_NOTE = "about 25 MB, and much more with an NVIDIA GPU"
UNPACKED_RATIO = 8
"""Disk for each downloaded byte: packages unpack to about four times their size, and may be copied once."""


def private_folder() -> Path:
    return state_dir() / "ollama"


def program_folders() -> list[str]:
    """Where conda puts programs, and on Windows their libraries."""
    prefix = private_folder() / "program"
    return [str(prefix / "bin"), str(prefix / "Library" / "bin"), str(prefix)]


def private_program() -> str | None:
    # Whole paths, since on Windows a bare name is looked for in the current folder first.
    return next(filter(None, (shutil.which(Path(folder) / "ollama") for folder in program_folders())), None)


def program_on_path() -> str | None:
    """Only absolute entries count: a relative one would let a repository supply the program."""
    folders = [Path(folder) for folder in os.get_exec_path() if Path(folder).is_absolute()]
    return next(filter(None, (shutil.which(folder / "ollama") for folder in folders)), None)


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
