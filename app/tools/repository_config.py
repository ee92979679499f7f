"""What a repository asks for that only the user can grant: settings, servers, tools, hooks and commands."""

from collections.abc import Iterator
from pathlib import Path

from ..core.config import repository_settings, trust_repository_settings
from ..core.trust import TrustRequest
from ..services.prompt_files import prompts_trust, repository_prompts
from .hook_files import hooks_trust, repository_hooks
from .mcp_servers import repository_servers
from .user_tools import repository_tools, tools_trust


def trust_requests(root: Path) -> Iterator[TrustRequest]:
    settings, servers = repository_settings(root), repository_servers(root)

    def trust_settings(trusted: bool) -> None:
        trust_repository_settings(root, settings.guarded, trusted=trusted)

    if settings.guarded:
        yield TrustRequest(
            settings.fingerprint(), settings.question(), settings.ignored(), settings.trusted, trust_settings
        )
    if servers.entries:
        yield TrustRequest(
            servers.fingerprint(), servers.question(), servers.ignored(), servers.trusted(), servers.decide
        )
    if tools := repository_tools(root):
        yield tools_trust(root, tools)
    if hooks := repository_hooks(root):
        yield hooks_trust(root, hooks)
    if prompts := repository_prompts(root):
        yield prompts_trust(root, prompts)
