"""An OpenAI-compatible server's HTTP API, for what LangChain's chat client does not cover."""

import json
from dataclasses import dataclass
from typing import Any

import httpx
from pydantic import SecretStr

from ..decoding import json_dict
from ..errors import ModelError, SetupError
from .failures import lost_server, no_server, refusal
from .http import CONNECT_SECONDS, client_options, is_loopback

Json = dict[str, Any]


@dataclass(frozen=True)
class CompatibleApi:
    url: str
    """The address that ends in /v1, or its like."""
    key: SecretStr | None = None
    timeout: float = 30

    def models(self) -> dict[str, Json]:
        """By id. Empty if the server keeps no such list."""
        try:
            response = self._send("GET", f"{self.url}/models")
        except httpx.HTTPError as error:
            raise no_server(self.url) from error
        if response.status_code in (401, 403, 503):
            raise refusal(response.status_code, response.text)
        listed = _page(response).get("data")
        entries = listed if isinstance(listed, list) else []
        return {str(entry["id"]): entry for entry in entries if isinstance(entry, dict) and "id" in entry}

    def own_page(self, path: str, **query: str) -> Json:
        """A page of the server's own API, which stands beside /v1. Empty if it has none."""
        try:
            return _page(self._send("GET", self.url.removesuffix("/v1") + path, query=query))
        except httpx.HTTPError:
            return {}

    def embed(self, model: str, texts: list[str]) -> list[list[float]]:
        response = self._post("/embeddings", {"model": model, "input": texts})
        try:
            entries = sorted(response.json()["data"], key=lambda entry: entry.get("index", 0))
            return [entry["embedding"] for entry in entries]
        except (ValueError, LookupError, TypeError, AttributeError):
            raise ModelError("The embedding server's reply holds no vectors.") from None

    def load(self, model: str) -> None:
        """Sends a one-token request, so that the user's own settings for loading on demand apply."""
        greeting = [{"role": "user", "content": "Hi"}]
        self._post("/chat/completions", {"model": model, "messages": greeting, "max_tokens": 1})

    def _post(self, path: str, body: Json) -> httpx.Response:
        try:
            response = self._send("POST", self.url + path, body=body)
        except httpx.HTTPError as error:
            raise lost_server(self.url, error) from error
        if response.is_error:
            raise refusal(response.status_code, response.text)
        return response

    def _send(
        self, method: str, url: str, *, query: dict[str, str] | None = None, body: Json | None = None
    ) -> httpx.Response:
        headers = {"Content-Type": "application/json"}
        if self.key:
            headers["Authorization"] = f"Bearer {self.key.get_secret_value()}"
        timeout = httpx.Timeout(self.timeout, connect=CONNECT_SECONDS)
        try:
            client = httpx.Client(timeout=timeout, **client_options(use_proxy=not is_loopback(url)))
        except (ImportError, ValueError) as error:
            raise SetupError(
                "The proxy in ALL_PROXY, HTTPS_PROXY or HTTP_PROXY cannot be used. Give an http:// one, "
                "or for socks5:// install the package socksio."
            ) from error
        try:
            with client:
                content = json.dumps(body) if body else None
                return client.request(method, url, params=query or None, content=content, headers=headers)
        except httpx.InvalidURL as error:
            raise no_server(self.url) from error


def _page(response: httpx.Response) -> Json:
    return (json_dict(response.content) or {}) if response.is_success else {}
