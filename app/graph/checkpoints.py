"""The checkpoints of one run, in a SQLite file that goes when the run can no longer resume."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import ChannelVersions, Checkpoint, CheckpointMetadata
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver

from ..core.errors import StorageError


class _LatestOnly(SqliteSaver):
    """Each checkpoint holds the whole state, so keeping them all would grow with the steps squared."""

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
    try:
        with closing(sqlite3.connect(file, check_same_thread=False)) as connection:
            # Strict: by default the reader would import and call whatever the file names.
            yield _LatestOnly(connection, serde=JsonPlusSerializer(allowed_msgpack_modules=None))
    except sqlite3.Error as error:
        raise StorageError(f"Cannot use {file}: {error}.") from error
