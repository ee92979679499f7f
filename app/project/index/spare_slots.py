"""Chroma fills the unused slots of its HNSW files from uninitialised memory, which may hold a secret."""

import struct
from pathlib import Path

_HEADER = struct.Struct("<i4Q")
"""The start of `header.bin`: the version, an offset, the capacity, the slots in use, and one slot's bytes."""
_VERSION = 1
_LENGTH_BYTES = 4


def wipe_spare_slots(folder: Path) -> None:
    """`folder` is a Chroma store that is closed."""
    for header in folder.glob("*/header.bin"):
        version, _, _, used, slot_bytes = _HEADER.unpack_from(header.read_bytes())
        if version == _VERSION:
            _wipe(header.with_name("data_level0.bin"), used * slot_bytes)
            _wipe(header.with_name("length.bin"), used * _LENGTH_BYTES)


def _wipe(path: Path, start: int) -> None:
    with path.open("r+b") as file:
        file.seek(start)
        spare = file.read()
        if spare.strip(b"\0"):
            file.seek(start)
            file.write(bytes(len(spare)))
