"""Downloads from Hugging Face that resume after a kill and are verified before use."""

import hashlib
import os
import ssl
from collections.abc import Callable
from pathlib import Path

import httpx

from ...core.errors import SetupError
from ...core.models.http import is_loopback
from ...core.settings import without_login
from .catalog import HubFile, HubSource
from .machine import Progress, writing_to

Report = Callable[[int], None]
SILENCE_SECONDS = 300
"""A mirror may fetch a whole file before it sends the first byte."""
FRUITLESS_ATTEMPTS = 3
CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


def download(source: HubSource, folder: Path, progress: Progress) -> None:
    """A file takes its real name only once its checksum is right."""
    endpoint = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    label, before = f"Downloading {source.repository}", 0

    def report(done: int) -> None:
        progress(label, before + done, source.size)

    with _client(endpoint) as client, writing_to(folder):
        for file in source.files:
            target = folder / file.path
            if not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                url = f"{endpoint}/{source.repository}/resolve/{source.revision}/{file.path}"
                _fetch(client, url, file, target, report)
            before += file.size


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _client(endpoint: str) -> httpx.Client:
    bundle = next(filter(None, map(os.environ.get, CERTIFICATE_VARIABLES)), None)
    try:
        return httpx.Client(
            follow_redirects=True,
            # Ranges count the bytes on the wire, so a compressed reply could not be resumed.
            headers={"Accept-Encoding": "identity"},
            timeout=httpx.Timeout(SILENCE_SECONDS, connect=15),
            trust_env=not is_loopback(endpoint),
            verify=ssl.create_default_context(cafile=bundle) if bundle else True,
        )
    except (OSError, ValueError, ImportError, httpx.InvalidURL) as error:
        raise SetupError(f"Check HF_ENDPOINT and the proxy and certificate variables: {error}") from error


def _fetch(client: httpx.Client, url: str, file: HubFile, target: Path, report: Report) -> None:
    part = target.with_name(f"{target.name}.part")
    part.touch()
    most, fruitless = part.stat().st_size, 0
    while part.stat().st_size < file.size:
        cause = _continue(client, url, file, part, report)
        size = part.stat().st_size
        most, fruitless = max(most, size), 0 if size > most else fruitless + 1
        if fruitless == FRUITLESS_ATTEMPTS:
            raise SetupError(
                f"Could not download {without_login(url)}: {cause}. Run setup again to go on from here."
            )
    if sha256_of(part) != file.sha256:
        part.unlink()
        raise SetupError(f"{without_login(url)} has the wrong checksum and was deleted. Run setup again.")
    part.replace(target)


def _continue(client: httpx.Client, url: str, file: HubFile, part: Path, report: Report) -> str:
    """Add what one request gives to `part`. Returns the cause to name if that is not enough."""
    try:
        with client.stream("GET", url, headers={"Range": f"bytes={part.stat().st_size}-"}) as response:
            if not response.is_success:
                return f"HTTP {response.status_code}"
            with part.open("ab" if response.status_code == httpx.codes.PARTIAL_CONTENT else "wb") as output:
                for chunk in response.iter_bytes():
                    output.write(chunk)
                    report(output.tell())
                    if output.tell() > file.size:
                        break
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return str(error).rstrip(".") or type(error).__name__
    return "the reply ended early"
