"""What a repository asks for that only the user can grant: settings, servers, tools, hooks and commands."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..core.config import repository_settings, trust_repository_settings
from ..services.prompt_files import repository_prompts
from .hook_files import repository_hooks
from .mcp_servers import repository_servers
from .user_tools import repository_tools


@dataclass(frozen=True)
class TrustRequest:
    digest: str
    """Of all that would be trusted."""
    question: str
    ignored: str
    """The notice while it is not trusted."""
    trusted: bool | None
    decide: Callable[[bool], None]


def trust_requests(root: Path) -> list[TrustRequest]:
    settings, servers, tools = repository_settings(root), repository_servers(root), repository_tools(root)
    found = []

    def trust_settings(trusted: bool) -> None:
        trust_repository_settings(root, settings.guarded, trusted=trusted)

    if settings.guarded:
        digest = _digest(settings.fingerprint())
        found.append(
            TrustRequest(digest, settings.question(), settings.ignored(), settings.trusted, trust_settings)
        )
    prompts, hooks = repository_prompts(root), repository_hooks(root)
    others = (
        (servers, bool(servers.entries)),
        (tools, bool(tools.digests)),
        (hooks, bool(hooks.hooks)),
        (prompts, bool(prompts.files)),
    )
    for each, is_there in others:
        if is_there:
            digest = _digest(each.fingerprint())
            found.append(TrustRequest(digest, each.question(), each.ignored(), each.trusted(), each.decide))
    return found


def _digest(fingerprint: str) -> str:
    return hashlib.sha256(fingerprint.encode()).hexdigest()
