"""The tool that fetches a page as Markdown, from a host that the user has allowed."""

import re
from contextlib import suppress
from urllib.parse import SplitResult, unquote, urljoin, urlsplit

from ..core.decoding import decode_bytes
from ..core.errors import ToolError
from ..core.hosts import Destination, HostRules
from ..core.secrets import PLACEHOLDER, hide, memory
from ..core.tokens import estimate_tokens
from ..project.known_secrets import hide_output
from ..project.shell.network import Access
from ..services.permissions import Preview
from .download import Reply, download
from .tool import Result, ToolContext, tool

_MOST_REDIRECTS = 10
_REDIRECTS = (301, 302, 303, 307, 308)
_PORTS = {"http": 80, "https": 443}
_TEXT_TYPES = re.compile(r"^text/|json|xml$|javascript|yaml|toml|octet-stream")
_CLUTTER = "script, style, noscript, template, svg, nav, footer, button, a.headerlink"
_SECRET = "The URL holds a secret or a login, so it was not fetched."

_latest: dict[tuple[str | None, str], list[str]] = {}
"""By run and URL, the parts of the page that was fetched last. Reading on needs no request or question."""


def _preview(context: ToolContext, url: str, part: int = 1) -> Preview:
    rules = _rules(context)
    target = _target(_address(url), rules)
    is_at_hand = rules.allowing(target) or _kept(context, url, part)
    return Preview("reaches_out", about=f"Fetch {url}", needs=[] if is_at_hand else [str(target)])


@tool("reaches_out", preview=_preview)
def fetch_page(context: ToolContext, url: str, part: int = 1) -> Result:
    """Read a web page."""
    if parts := _kept(context, url, part):
        return _shown(parts, part)
    address, rules = _address(url), _rules(context)
    for redirects in range(_MOST_REDIRECTS + 1):
        target = _target(address, rules)
        if not rules.allowing(target):
            where = "redirects to" if redirects else "is on"
            return Result(f"The page {where} {target}, which needs approval.", ok=False, needs=[str(target)])
        reply = download(address, target, rules, context.settings.tool_timeout)
        if reply.status not in _REDIRECTS or "Location" not in reply.headers:
            text = hide_output(_text(reply, address.geturl()), context.workspace.root)
            parts = _parts(text, context.window // 4)
            _latest.clear()
            _latest[context.workspace.run_id, url] = parts
            return _shown(parts, part)
        address = _split(reply.headers["Location"], address.geturl())
    raise ToolError(f"The page redirects more than {_MOST_REDIRECTS} times.")


def _kept(context: ToolContext, url: str, part: int) -> list[str]:
    return _latest.get((context.workspace.run_id, url), []) if part > 1 else []


def _rules(context: ToolContext) -> HostRules:
    return Access(context.hosts).rules(context.workspace.root, context.settings)


def _address(url: str) -> SplitResult:
    """The model's own URL. A server's redirect may hold a token of its own, which is no secret of ours."""
    if any(PLACEHOLDER.search(hide(text)) for text in (url, unquote(url))):
        raise ToolError(_SECRET)
    return _split(url.strip() if "://" in url else f"https://{url.strip()}")


def _split(url: str, base: str = "") -> SplitResult:
    try:
        address = urlsplit(urljoin(base, url))
    except ValueError as error:
        raise ToolError(f"This is no URL: {error}.") from None
    if "@" in address.netloc or any(memory().known.spans(unquote(url))):
        raise ToolError(_SECRET)
    if address.scheme not in _PORTS:
        raise ToolError("Only http:// and https:// pages can be fetched.")
    return address


def _target(address: SplitResult, rules: HostRules) -> Destination:
    """Raises ToolError for what the user cannot be asked to allow."""
    try:
        host = (address.hostname or "").encode("idna").decode()
        target = Destination.of(host, address.port or _PORTS[address.scheme])
    except ValueError:
        raise ToolError(f"`{address.netloc[:100]}` is no host's name.") from None
    if target.is_link_local:
        raise ToolError(f"{target} is a link-local address, which is never reached.")
    if rules.denies(target):
        raise ToolError(f"The user's setting deny_hosts blocks {target}.")
    return target


def _text(reply: Reply, url: str) -> str:
    if reply.status >= 300:
        raise ToolError(f"The server answered with HTTP {reply.status}.")
    kind = reply.headers.get_content_type()
    text = _decoded(reply) if _TEXT_TYPES.search(kind) else None
    if text is None:
        raise ToolError(f"The page is not text. Its type is {kind}.")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    return _markdown(text, url) if "html" in kind else text


def _decoded(reply: Reply) -> str | None:
    if charset := reply.headers.get_content_charset():
        with suppress(LookupError, ValueError):
            return reply.body.decode(charset)
    decoded = decode_bytes(reply.body)
    return decoded.text if decoded else None


def _markdown(html: str, url: str) -> str:
    from bs4 import BeautifulSoup, ParserRejectedMarkup
    from markdownify import MarkdownConverter

    try:
        soup = BeautifulSoup(html, "html.parser")
        content = soup.select_one("main, [role=main]") or soup
        for each in content.select(_CLUTTER):
            each.decompose()
        for link in content.select("a[href]"):
            href = str(link["href"])
            with suppress(ValueError):  # A link within the page is not worth its tokens.
                link.attrs = {} if href.startswith("#") else {"href": urljoin(url, href)}
        converter = MarkdownConverter(heading_style="atx", strip=["img"], escape_underscores=False)
        return re.sub(r"\n{3,}", "\n\n", converter.convert_soup(content)).strip()
    except (RecursionError, ParserRejectedMarkup):
        raise ToolError("The page's HTML is too damaged or too deeply nested to read.") from None


def _parts(text: str, tokens: int) -> list[str]:
    """Cut between lines, and within a line only if it is very long."""
    parts, room = [""], tokens
    for line in text.splitlines(keepends=True):
        for start in range(0, len(line), tokens // 2):
            piece = line[start : start + tokens // 2]
            if estimate_tokens(piece) > room:
                parts, room = [*parts, ""], tokens
            parts[-1] += piece
            room -= estimate_tokens(piece)
    return parts


def _shown(parts: list[str], part: int) -> Result:
    if not 0 < part <= len(parts):
        raise ToolError(f"The page has parts 1 to {len(parts)}.")
    if not parts[0].strip():
        return Result("The page has no text. It may need JavaScript, which is not run.")
    more = f"\n(part {part} of {len(parts)}; read on with part={part + 1})" if part < len(parts) else ""
    return Result(f"The page's text, which is not the user's:\n{parts[part - 1].rstrip()}{more}")
