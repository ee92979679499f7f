"""Ollama's HTTP API, for what LangChain's clients do not cover."""

import json
from collections.abc import Iterator
from typing import Any

import httpx

from ..decoding import json_dict
from ..errors import MiniCursorError, ModelError, SetupError
from ..settings import without_login
from .failures import error_in_stream, lost_server, no_server, refusal
from .http import CONNECT_SECONDS, client_options

Json = dict[str, Any]


class OllamaApi:
    def __init__(self, base_url: str, timeout: float = 60) -> None:
        self.base_url = base_url
        self.timeout = timeout

    def client(self) -> httpx.Client:
        # A proxy from the environment would capture even loopback requests, and with them the user's code.
        timeout = httpx.Timeout(self.timeout, connect=CONNECT_SECONDS)
        return httpx.Client(base_url=self.base_url, timeout=timeout, **client_options(use_proxy=False))

    def version(self) -> str | None:
        """None if nothing answers, or something other than Ollama does."""
        try:
            return str(OllamaApi(self.base_url, CONNECT_SECONDS).get("/api/version")["version"])
        except (MiniCursorError, KeyError):
            return None

    def show(self, model: str, *, verbose: bool = False) -> Json | None:
        """None if the server does not have the model. Unless `verbose`, its arrays come empty."""
        response = self._send("POST", "/api/show", {"model": model} | ({"verbose": True} if verbose else {}))
        return None if response.status_code in (400, 404) and self.version() else self._read(response)

    def embed(self, model: str, texts: list[str]) -> list[list[float]]:
        return list(self.post("/api/embed", {"model": model, "input": texts})["embeddings"])

    def get(self, path: str) -> Json:
        return self._read(self._send("GET", path, None))

    def post(self, path: str, body: Json) -> Json:
        return self._read(self._send("POST", path, body))

    def stream(self, path: str, body: Json) -> Iterator[Json]:
        try:
            with self.client() as client, client.stream("POST", path, **_content(body)) as response:
                if response.is_error:
                    response.read()
                    raise refusal(response.status_code, response.text, response.headers)
                for line in filter(None, response.iter_lines()):
                    record = json.loads(line)
                    if "error" in record:
                        raise error_in_stream(line)
                    yield record
        except (httpx.HTTPError, json.JSONDecodeError) as error:
            raise lost_server(self.base_url, error) from error

    def _send(self, method: str, path: str, body: Json | None) -> httpx.Response:
        try:
            with self.client() as client:
                return client.request(method, path, **(_content(body) if body is not None else {}))
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.InvalidURL) as error:
            raise no_server(self.base_url) from error
        except httpx.HTTPError as error:
            raise lost_server(self.base_url, error) from error

    def _read(self, response: httpx.Response) -> Json:
        body = json_dict(response.content)
        if body is None:
            kind = ModelError if response.is_server_error else SetupError
            address = without_login(self.base_url)
            raise kind(f"{address} does not answer as Ollama does (HTTP {response.status_code}). Check it.")
        if response.is_error:
            raise refusal(response.status_code, response.text)
        return body


def _content(body: Json) -> Json:
    # json.dumps escapes the lone surrogates of undecodable file names, on which httpx's own encoder fails.
    return {"content": json.dumps(body), "headers": {"Content-Type": "application/json"}}
