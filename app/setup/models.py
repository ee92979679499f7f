"""The models on an Ollama server: which it has, and how it gets another."""

import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import httpx

from ..core.errors import MiniCursorError, ModelError, SetupError, Unobtainable
from ..core.models.failures import lost_server, refusal
from ..core.models.ollama_api import Json, OllamaApi
from ..core.models.ollama_facts import is_forwarded
from ..core.paths import cache_dir
from .catalog import HubSource, Model
from .download import download, sha256_of
from .machine import Progress, writing_to
from .recipes import RECIPES

SILENCE_SECONDS = 900
_TEMPORARY_BLOB = re.compile(r"\d{1,10}")


@dataclass(frozen=True)
class Installed:
    model: Model
    capabilities: tuple[str, ...]


def local_models(url: str) -> list[Installed]:
    """What the server holds, without the names that it forwards to Ollama's cloud."""
    api, found = OllamaApi(url), []
    for entry in api.get("/api/tags").get("models") or []:
        name = entry["name"].removesuffix(":latest")
        # Asking about a cloud model would already contact the cloud.
        show = None if is_forwarded(name, entry) else _readable(api, name)
        if show is not None and not is_forwarded(name, show):
            can = tuple(show.get("capabilities") or ["completion"])
            found.append(Installed(Model(name, entry.get("size", 0)), can))
    return found


def downloads_folder() -> Path:
    return cache_dir() / "setup"


def scratch_needed(model: Model) -> int:
    """Bytes that importing the model has yet to write to the downloads folder."""
    if model.source is None:
        return 0
    present = sum(path.stat().st_size for path in _folder(model.source).rglob("*") if path.is_file())
    return max(model.source.size + model.size - present, 0)


def pull(url: str, model: Model, progress: Progress) -> None:
    """Ollama resumes and verifies its own downloads, and lists a model only once it is whole."""
    done: dict[str, int] = {}
    total: dict[str, int] = {}
    try:
        for record in _until_success(url, "/api/pull", {"model": model.name}):
            if layer := record.get("digest"):
                done[layer], total[layer] = record.get("completed", 0), record.get("total", 0)
                progress(f"Downloading {model.name}", sum(done.values()), sum(total.values()))
    except MiniCursorError as error:
        raise Unobtainable(f"Could not download {model.name}. {error}") from error


def import_chat(url: str, name: str, source: HubSource, progress: Progress) -> None:
    from .convert import convert

    folder, recipe = _folder(source), RECIPES[source.kind]
    weights, part, converted = folder / "weights", folder / "model.gguf.part", folder / "model.gguf"
    with writing_to(folder):
        if not converted.exists():
            download(source, weights, progress)
            convert(weights, part, recipe, f"Converting {name}", progress)
            part.replace(converted)
        shutil.rmtree(weights, ignore_errors=True)
    request = {"model": name, "template": recipe.template, "parameters": {"stop": [recipe.stop]}}
    _create(url, request, folder, [converted.name], progress)


def import_embedder(url: str, name: str, source: HubSource, progress: Progress) -> None:
    download(source, _folder(source), progress)
    _create(url, {"model": name}, _folder(source), [file.path for file in source.files], progress)


def clear_import_copies(store: Path, imported: list[Model]) -> None:
    """Ollama keeps the files that it converted, and its own temporary ones if it was killed."""
    sources = {file.sha256 for model in imported if model.source for file in model.source.files}
    with writing_to(store):
        for blob in store.glob("blobs/sha256-*"):
            name = blob.name.removeprefix("sha256-")
            if name in sources or _TEMPORARY_BLOB.fullmatch(name):
                blob.unlink()
    for folder in store.glob("ollama-safetensors*"):
        shutil.rmtree(folder, ignore_errors=True)


def _readable(api: OllamaApi, name: str) -> Json | None:
    try:
        return api.show(name)
    except ModelError:
        # One damaged model must not hide the others.
        return None


def _folder(source: HubSource) -> Path:
    return downloads_folder() / source.revision


def _create(url: str, request: Json, folder: Path, paths: list[str], progress: Progress) -> None:
    """Ollama lists the model only after its last step, so a cut-off import leaves none behind."""
    total, done = sum((folder / path).stat().st_size for path in paths), 0

    def sent(size: int) -> None:
        nonlocal done
        done += size
        progress(f"Importing {request['model']}", done, total)

    try:
        files = {path: _upload(url, folder / path, sent) for path in paths}
        for _ in _until_success(url, "/api/create", request | {"files": files}):
            continue
    except MiniCursorError as error:
        raise SetupError(f"Could not import {request['model']}. {error} Run setup again to go on.") from error
    shutil.rmtree(folder, ignore_errors=True)


def _upload(url: str, path: Path, sent: Callable[[int], None]) -> str:
    digest, size = f"sha256:{sha256_of(path)}", path.stat().st_size

    def chunks() -> Iterator[bytes]:
        with path.open("rb") as file:
            while chunk := file.read(1 << 20):
                sent(len(chunk))
                yield chunk

    try:
        with OllamaApi(url, SILENCE_SECONDS).client() as client:
            # Posting a blob that the server has makes it reset the connection.
            if not client.head(f"/api/blobs/{digest}").is_success:
                headers = {"Content-Length": str(size)}
                response = client.post(f"/api/blobs/{digest}", content=chunks(), headers=headers)
                if response.is_error:
                    raise refusal(response.status_code, response.text)
    except httpx.HTTPError as error:
        raise lost_server(url, error) from error
    return digest


def _until_success(url: str, path: str, body: Json) -> Iterator[Json]:
    record: Json = {}
    for record in OllamaApi(url, SILENCE_SECONDS).stream(path, body):
        yield record
    if record.get("status") != "success":
        raise ModelError("The model server stopped before it had finished.")
