"""Web search through Exa or Bocha."""

from dataclasses import dataclass
from typing import Any

from ..core.config import HIDDEN
from ..core.decoding import json_dict
from ..core.errors import ToolError
from ..core.models.http import is_loopback
from ..core.secrets import hide
from ..core.settings import Settings, without_login

MAX_RESULTS = 10
MAX_QUERY_CHARACTERS = 1000
TEXT_CHARACTERS = 600


@dataclass(frozen=True)
class Page:
    title: str
    url: str
    date: str
    text: str


@dataclass(frozen=True)
class _Service:
    name: str
    variable: str
    key: str
    url: str
    no_credit: int
    """The status by which it says that the account is empty."""


def can_search(settings: Settings) -> bool:
    return bool(settings.exa_api_key or settings.bocha_api_key)


def search_web(settings: Settings, query: str, count: int) -> list[Page]:
    query = hide(query).strip().encode(errors="replace").decode()
    if not 0 < len(query) <= MAX_QUERY_CHARACTERS:
        raise ToolError(f"Give a query of 1 to {MAX_QUERY_CHARACTERS:,} characters.")
    if not 0 < count <= MAX_RESULTS:
        raise ToolError(f"num_results should be from 1 to {MAX_RESULTS}.")
    if settings.exa_api_key:
        pages = _exa(settings, settings.exa_api_key.get_secret_value(), query, count)
    elif settings.bocha_api_key:
        pages = _bocha(settings, settings.bocha_api_key.get_secret_value(), query, count)
    else:
        raise ToolError("Web search needs a key: set EXA_API_KEY or BOCHAAI_API_KEY.")
    return pages[:count]


def _exa(settings: Settings, key: str, query: str, count: int) -> list[Page]:
    service = _Service("Exa", "EXA_API_KEY", key, f"{settings.exa_base_url}/search", no_credit=402)
    body = {"query": query, "numResults": count, "contents": {"text": {"maxCharacters": TEXT_CHARACTERS}}}
    reply = _post(service, {"x-api-key": key}, body, settings.tool_timeout)
    return _pages(service, reply.get("results"), "title", "publishedDate", ("text", "summary"))


def _bocha(settings: Settings, key: str, query: str, count: int) -> list[Page]:
    service = _Service(
        "Bocha", "BOCHAAI_API_KEY", key, f"{settings.bocha_base_url}/v1/web-search", no_credit=403
    )
    reply = _post(
        service,
        {"Authorization": f"Bearer {key}"},
        {"query": query, "count": count, "summary": True},
        settings.tool_timeout,
    )
    if (code := str(reply.get("code", 200))) != "200":
        raise _refusal(service, int(code) if code.isdecimal() else 0, reply)
    try:
        items = (reply["data"].get("webPages") or {}).get("value") or []
    except (KeyError, AttributeError):
        items = None
    return _pages(service, items, "name", "datePublished", ("summary", "snippet"))


def _post(service: _Service, headers: dict[str, str], body: dict[str, Any], seconds: float) -> dict[str, Any]:
    import httpx

    direct = is_loopback(service.url)
    try:
        response = httpx.post(service.url, json=body, headers=headers, timeout=seconds, trust_env=not direct)
    except httpx.TimeoutException:
        raise ToolError(f"{service.name} gave no answer in {seconds:g} s.") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise ToolError(
            f"{service.name} cannot be reached at {without_login(service.url)}: {error}."
        ) from None
    reply = json_dict(response.content) or {}
    if not response.is_success:
        raise _refusal(service, response.status_code, reply)
    return reply


def _refusal(service: _Service, status: int, reply: dict[str, Any]) -> ToolError:
    meanings = {
        401: f"does not accept the key. The user must check {service.variable}",
        403: "denies this key access",
        429: "has had too many searches. Try later",
    } | {service.no_credit: "says that the account is out of credit"}
    said = str(reply.get("error") or reply.get("message") or reply.get("msg") or "no reason given")
    other = f"failed: {_line(said.replace(service.key, HIDDEN), 200).rstrip('.')}"
    return ToolError(f"{service.name} {meanings.get(status, other)} (HTTP {status}).")


def _pages(service: _Service, items: Any, title: str, date: str, texts: tuple[str, ...]) -> list[Page]:
    if not isinstance(items, list):
        raise ToolError(f"{service.name}'s reply holds no search results. Is its address right?")
    return [
        Page(
            _line(item.get(title), 200),
            _line(item["url"], 500),
            str(item.get(date) or "")[:10],
            _line(next(filter(None, map(item.get, texts)), ""), TEXT_CHARACTERS),
        )
        for item in items
        if isinstance(item, dict) and item.get("url")
    ]


def _line(value: Any, most: int) -> str:
    text = " ".join(str(value or "").encode(errors="replace").decode().split())
    return text if len(text) <= most else f"{text[:most]} ..."
