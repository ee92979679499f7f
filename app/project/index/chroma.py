"""The Chroma store, opened so that it reads no `.env`, downloads nothing and contacts nobody."""

import re
import secrets
import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ...core.errors import SetupError, StorageError
from .spare_slots import wipe_spare_slots
from .store import Store

if TYPE_CHECKING:
    from langchain_chroma import Chroma

COLLECTION = "code"
MAX_BATCH = 1000
"""Chroma refuses more than 5,461 rows at once, and fewer with some builds of SQLite."""
STALE = "vectors WHERE digest NOT IN (SELECT digest FROM chunks)"

_importing = threading.Lock()


class DamagedVectors(StorageError):
    """The vectors were thrown away, and every chunk waits to be embedded again."""


def load_chroma() -> None:
    """Importing chromadb reads the current folder's `.env`, and crashes on many an innocent one.

    Changing folder for the import would mislead other threads, so its settings class is shown no file.
    """
    with _importing:
        if "langchain_chroma" in sys.modules:
            return
        from unittest.mock import patch

        from pydantic_settings import DotEnvSettingsSource

        read_files = DotEnvSettingsSource._read_env_files

        def unless_chroma(source: DotEnvSettingsSource) -> Any:
            return {} if source.settings_cls.__module__ == "chromadb.config" else read_files(source)

        try:
            with patch.object(DotEnvSettingsSource, "_read_env_files", unless_chroma):
                import_module("langchain_chroma")
        except (ImportError, ValueError, RuntimeError) as error:
            raise SetupError(f"Chroma cannot be loaded: {_one_line(error)}.") from error


def write(store: Store, vectors: dict[str, list[float]]) -> None:
    """Store vectors by digest, and delete those that no chunk has now.

    Chroma gets no text: its log keeps what is deleted, which may turn out to be a secret.
    """
    stale = [digest for (digest,) in store.db.execute(f"SELECT digest FROM {STALE}")]
    # SQLite lists a vector only while Chroma surely has it, so a kill at any point loses none.
    store.db.executemany("DELETE FROM vectors WHERE digest = ?", [(digest,) for digest in stale])
    store.db.commit()
    with _opened(store, _Ready(vectors)) as chroma:
        for batch in _batches(stale):
            chroma.delete(batch)
        for batch in _batches(list(vectors)):
            chroma.add_texts(batch, ids=batch)
    store.db.executemany("REPLACE INTO vectors VALUES (?, NULL)", [(digest,) for digest in vectors])


def nearest(store: Store, vector: list[float], count: int) -> dict[str, float]:
    """Cosine similarity by digest. Some of the digests may be of chunks that are gone."""
    with _opened(store, None) as chroma:
        found = chroma.similarity_search_by_vector_with_relevance_scores(vector, k=count)
    return {str(document.id): 1 - distance for document, distance in found}


def discard(store: Store) -> None:
    store.db.execute("DELETE FROM vectors")
    store.db.execute("DELETE FROM meta WHERE key = 'vectors'")
    store.db.commit()
    for folder in store.folder.glob("vectors-*"):
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _opened(store: Store, embeddings: Any) -> Iterator["Chroma"]:
    """Opened anew each time: an open client does not see what another process wrote."""
    load_chroma()
    import chromadb
    from chromadb.config import Settings
    from langchain_chroma import Chroma

    # Chroma remembers a store that failed to open by its path, so a rebuilt one gets another.
    name = store.get("vectors") or f"vectors-{secrets.token_hex(4)}"
    store.put("vectors", name)
    store.db.commit()
    expected = store.count("vectors WHERE refused IS NULL")
    options: dict[str, Any] = {"_env_file": None, "chroma_api_impl": "chromadb.api.rust.RustBindingsAPI"}
    try:
        settings = Settings(anonymized_telemetry=False, chroma_otel_collection_endpoint="", **options)
        client: Any = chromadb.PersistentClient(store.folder / name, settings)
        with closing(client):
            space: Any = {"hnsw": {"space": "cosine"}}
            # Without `client_settings` the wrapper reads `.env`, although it is given a client.
            chroma = Chroma(
                COLLECTION,
                embeddings,
                client=client,
                client_settings=settings,
                collection_configuration=space,
            )
            if client.get_collection(COLLECTION, embedding_function=None).count() < expected:
                raise ValueError("some are missing")
            yield chroma
        wipe_spare_slots(store.folder / name)
    except BaseException as error:
        # Chroma's errors share no class, and a panic in its Rust code is not even an Exception.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        if re.search("disk is full|No space left", str(error)):
            raise StorageError(f"Cannot store vectors in {store.folder}: the disk is full.") from error
        discard(store)
        raise DamagedVectors(f"The stored vectors cannot be used: {_one_line(error)}.") from error


class _Ready:
    """Hands langchain-chroma vectors that were made before the lock was taken."""

    def __init__(self, vectors: dict[str, list[float]]) -> None:
        self._vectors = vectors

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [self._vectors[text] for text in texts]


def _batches(digests: list[str]) -> Iterator[list[str]]:
    return (digests[start : start + MAX_BATCH] for start in range(0, len(digests), MAX_BATCH))


def _one_line(error: BaseException) -> str:
    return " ".join(str(error).split())[:200].rstrip(".")
