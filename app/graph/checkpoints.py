"""The checkpoints of one run, in a SQLite file that goes when the run can no longer resume."""

import json
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import ChannelVersions, Checkpoint, CheckpointMetadata
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver

from ..core.errors import StorageError


class _Checksummed(JsonPlusSerializer):
    """SQLite does not notice a wrong byte in a value, and a node would then meet a state that is not ours."""

    def dumps_typed(self, obj: Any) -> tuple[str, bytes]:
        kind, data = super().dumps_typed(obj)
        return kind, _checksum(kind, data) + data

    def loads_typed(self, data: tuple[str, bytes]) -> Any:
        kind, stored = data
        if not isinstance(stored, bytes) or stored[:4] != _checksum(kind, stored[4:]):
            raise sqlite3.DatabaseError("a checkpoint is damaged")
        return super().loads_typed((kind, stored[4:]))


def _checksum(kind: str, data: bytes) -> bytes:
    return zlib.crc32(data, zlib.crc32(str(kind).encode())).to_bytes(4)


class _LatestOnly(SqliteSaver):
    """Each checkpoint holds the whole state, so keeping them all would grow with the steps squared."""

    def __init__(self, connection: sqlite3.Connection, file: Path) -> None:
        # Strict: by default the reader would import and call whatever the file names.
        super().__init__(connection, serde=_Checksummed(allowed_msgpack_modules=None))
        self._file = file

    @contextmanager
    def cursor(self, transaction: bool = True) -> Iterator[sqlite3.Cursor]:
        with _reporting(self._file), super().cursor(transaction) as cursor:
            yield cursor

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        place = config["configurable"]
        if parent := place.get("checkpoint_id"):
            # Committed with the new checkpoint, which saves a sync to disk at every step.
            with self.cursor(transaction=False) as cursor:
                for table in ("checkpoints", "writes"):
                    query = f"DELETE FROM {table} WHERE checkpoint_ns = ? AND checkpoint_id < ?"
                    cursor.execute(query, (place["checkpoint_ns"], parent))
        return super().put(config, checkpoint, metadata, new_versions)


@contextmanager
def run_checkpoints(file: Path) -> Iterator[SqliteSaver]:
    with _reporting(file):
        connection = sqlite3.connect(file, check_same_thread=False)
    with closing(connection):
        yield _LatestOnly(connection, file)


@contextmanager
def _reporting(file: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, UnicodeDecodeError, json.JSONDecodeError) as error:
        raise StorageError(f"Cannot use {file}: {error}.") from error
