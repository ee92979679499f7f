"""What an editor sends, in our terms: a prompt as a task, and its MCP servers as a setting."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from acp import schema

from ....core.config import SERVERS_FLAG
from ....core.errors import SetupError
from ....core.images import decoded, save_pasted
from ....core.secrets import hide
from ....project.ignore import is_secret
from ..markdown import block

_LINES = re.compile(r"L(\d+)(?:[:-]L?(\d+))?")


def task_of(prompt: Sequence[object], root: Path) -> str:
    task = ""
    for piece in (_text_of(content, root) for content in prompt):
        task += " " * bool(task[-1:].strip() and piece[:1].strip()) + piece
    return task.strip()


def _text_of(content: object, root: Path) -> str:
    match content:
        case schema.TextContentBlock():
            return content.text
        case schema.ImageContentBlock():
            return _image(content.data)
        case schema.EmbeddedResourceContentBlock(resource=schema.BlobResourceContents() as blob) if (
            blob.mime_type or ""
        ).startswith("image/"):
            return _image(blob.blob)
        case schema.ResourceContentBlock():
            return _pin(content.uri, root)
        case schema.EmbeddedResourceContentBlock(resource=schema.TextResourceContents() as resource):
            path = urlsplit(resource.uri).path
            text = (
                "It may hold secrets, so it is not shown."
                if is_secret(path)
                else block(hide(resource.text, path))
            )
            return f"{_pin(resource.uri, root).removeprefix('@')}\n{text}\n"
    raise SetupError("Mini Cursor reads text, files and images. Send it without the sound or binary data.")


def _image(data: str) -> str:
    return str(save_pasted(decoded(data)))


def _pin(uri: str, root: Path) -> str:
    """A file becomes `@path`, so that it is confined and budgeted like one that the user typed."""
    if not uri.startswith("file:"):
        return uri
    parts = urlsplit(uri)
    path = Path(url2pathname(parts.path)).resolve()
    name = (path.relative_to(root) if path.is_relative_to(root) else path).as_posix() + "/" * path.is_dir()
    lines = _LINES.fullmatch(parts.fragment)
    where = f":{lines[1]}-{lines[2] or lines[1]}" if lines else ""
    return f"@{name}{where}" if re.fullmatch(r"[\w./-]+", name) else f'@"{name}"{where}'


def server_flags(servers: Sequence[Any] | None) -> dict[str, str]:
    entries = {server.name: _entry(server) for server in servers or ()}
    return {SERVERS_FLAG: json.dumps(entries)} if entries else {}


def _entry(server: Any) -> dict[str, Any]:
    if isinstance(server, schema.McpServerStdio):
        return {"command": server.command, "args": server.args, "env": {e.name: e.value for e in server.env}}
    if isinstance(server, schema.HttpMcpServer | schema.SseMcpServer):
        return {"type": server.type, "url": server.url, "headers": {h.name: h.value for h in server.headers}}
    raise SetupError(f"The MCP server {server.name} must use stdio, HTTP or SSE.")
