"""Downloads from Hugging Face that resume after a kill and are verified before use."""

import hashlib
import logging
import os
import ssl
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..core.errors import SetupError
from ..core.models.http import is_loopback
from ..core.settings import without_login
from .catalog import HubFile, HubSource
from .machine import Progress, writing_to

Report = Callable[[int], None]
SILENCE_SECONDS = 300
"""A mirror may fetch a whole file before it sends the first byte."""
CHUNK_BYTES = 64 * 1024
"""What a dropped connection can lose. With the library's 10 MB, a poor one would never get on."""
CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


def download(source: HubSource, folder: Path, progress: Progress) -> None:
    """A file takes its real name only once its checksum is right."""
    from huggingface_hub import hf_hub_url

    endpoint = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    label, before = f"Downloading {source.repository}", 0

    def report(done: int) -> None:
        progress(label, before + done, source.size)

    _configure_hub(endpoint)
    with writing_to(folder):
        for file in source.files:
            target = folder / file.path
            if not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                url = hf_hub_url(source.repository, file.path, revision=source.revision, endpoint=endpoint)
                _fetch(url, file, target, report)
            before += file.size


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _configure_hub(endpoint: str) -> None:
    import httpx2
    import huggingface_hub

    bundle = next(filter(None, map(os.environ.get, CERTIFICATE_VARIABLES)), None)
    # The library's warnings would print the address with its password, and write across our progress bars.
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    huggingface_hub.constants.HF_HUB_DOWNLOAD_TIMEOUT = SILENCE_SECONDS
    huggingface_hub.constants.DOWNLOAD_CHUNK_SIZE = CHUNK_BYTES
    try:
        client = httpx2.Client(
            follow_redirects=True,
            # Ranges count the bytes on the wire, so a compressed reply could not be resumed.
            headers={"Accept-Encoding": "identity"},
            trust_env=not is_loopback(endpoint),
            verify=ssl.create_default_context(cafile=bundle) if bundle else True,
        )
    except (OSError, ValueError, ImportError, httpx2.InvalidURL) as error:
        raise SetupError(f"Check HF_ENDPOINT and the proxy and certificate variables: {error}") from error
    huggingface_hub.set_client_factory(lambda: client)


def _fetch(url: str, file: HubFile, target: Path, report: Report) -> None:
    """`hf_hub_download` throws a stopped download away, so the step below it is given a file that stays."""
    import httpx2
    from huggingface_hub.file_download import http_get

    part = target.with_name(f"{target.name}.part")

    def received(done: int) -> None:
        if done > file.size:
            raise _TooLong
        report(done)

    try:
        with part.open("ab") as output:
            if output.tell() < file.size:
                http_get(url, output, resume_size=output.tell(), tqdm_class=_bar(received))
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        response = getattr(error, "response", None)
        cause = f"HTTP {response.status_code}" if response else str(error).rstrip(".") or type(error).__name__
        raise _cut_off(url, cause) from error
    except _TooLong:
        raise _discarded(url, part) from None
    if part.stat().st_size < file.size:
        raise _cut_off(url, "the reply ended early")
    if sha256_of(part) != file.sha256:
        raise _discarded(url, part)
    part.replace(target)


class _TooLong(Exception):
    """More has come than the pinned file holds."""


def _cut_off(url: str, cause: str) -> SetupError:
    return SetupError(
        f"Could not download {without_login(url)}: {cause}. Run setup again to go on from here."
    )


def _discarded(url: str, part: Path) -> SetupError:
    part.unlink()
    return SetupError(f"{without_login(url)} has the wrong checksum and was deleted. Run setup again.")


def _bar(report: Report) -> Any:
    """What the library takes for a tqdm bar."""

    class Bar:
        def __init__(self, initial: int = 0, **_: Any) -> None:
            self.done = initial

        def __enter__(self) -> "Bar":
            return self

        def __exit__(self, *_: object) -> None:
            return

        def update(self, size: int) -> None:
            self.done += size
            report(self.done)

    return Bar
