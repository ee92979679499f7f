"""Every setting, with its default and meaning. `config.py` decides where the values come from."""

from contextlib import suppress
from typing import Annotated, Any, Literal
from urllib.parse import SplitResult, urlsplit

from pydantic import (
    BaseModel,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    field_validator,
)

from ..schemas.task import Mode
from .families import FAMILIES, family_named
from .hosts import Pattern

Name = Annotated[str, Field(min_length=1)]
OLLAMA_PORT = 11434
TOOL_LISTS = ("enabled_tools", "disabled_tools", "read_only_tools")
_NO_ADDRESS = "it should be an address such as http://localhost:11434"


class Settings(BaseModel, frozen=True, extra="forbid", str_strip_whitespace=True, allow_inf_nan=False):
    model: Name = "qwen3:8b"
    """The Ollama chat model."""
    embed_model: Name = "nomic-embed-text"
    """The embedding model. Search works without one."""
    embed_base_url: str | None = None
    """An OpenAI-compatible server that gives the embeddings. Unset, Ollama does, or else llama.cpp."""
    base_url: str = f"http://127.0.0.1:{OLLAMA_PORT}"
    """Where Ollama listens, in any form that Ollama's own OLLAMA_HOST takes."""
    openai_base_url: str | None = None
    """An OpenAI-compatible server, such as http://localhost:8080/v1. Used only with `openai_model`."""
    openai_model: str | None = None
    """The chat model on that server."""
    openai_api_key: SecretStr | None = None
    """The key for that server."""
    local_servers: tuple[str, ...] = ("http://127.0.0.1:8080/v1", "http://127.0.0.1:1234/v1")
    """Where setup looks for a running llama.cpp, LM Studio or mlx-lm. Only loopback addresses are tried."""
    context_window: Annotated[int, Field(ge=1024)] | None = None
    """Tokens in the model's window. Unset, it is the server's, or for Ollama one that fits in memory."""
    mode: Mode = "ask"
    """`plan` stops at the plan, `ask` asks before a change, and `auto` approves as `--yes` does."""
    strategy: Literal["auto", "tools", "rewrite"] = "auto"
    """How changes are made. `auto` uses the tool loop, unless the model is small or cannot call tools."""
    thinking: Literal["auto", "on", "off"] = "auto"
    """`auto` lets a thinking model think while it works. `on` has it think about the route and review too."""
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    """For replies that should vary. Unset, it is the one in the model's profile, which `doctor` shows."""
    top_p: Annotated[float, Field(gt=0, le=1)] | None = None
    """Unset, it is what the model's family advises, or else the server's."""
    top_k: PositiveInt | None = None
    """Unset, it is what the model's family advises, or else the server's."""
    prefill: Literal["auto", "on", "off"] = "auto"
    """`auto` begins a small model's code for it, on a server that is known to continue a reply."""
    code_tokens: PositiveInt | None = None
    """How much retrieved code the model is shown. Unset, it is 3,000, or 900 for a small model."""
    model_family: str | None = None
    """The family whose advice applies, for a model whose name does not show it."""
    model_size: Literal["auto", "small", "large"] = "auto"
    """A small model picks a file and rewrites one function. `auto` means one of under 4B parameters."""
    system_prompt: str = ""
    """Your own instructions, added to the system text of every request."""
    max_steps: PositiveInt = 500
    """Model calls after which you are asked whether a task goes on."""
    max_model_seconds: PositiveFloat | None = None
    """Model time after which you are asked the same. Unset, there is no limit."""
    max_candidates: PositiveInt = 12
    """Rewrites that a small model tries for one task, when a failing test can judge them."""
    witness: bool = True
    """Where no test shows a bug, one is written first, and kept with the change."""
    auto_format: bool = True
    """The project's own formatter tidies the lines that a task has written."""
    diagnostics: bool = True
    """An installed language server checks each edit, and the model is shown the new errors."""
    model_timeout: PositiveFloat = 900
    """Seconds of silence from the model server before a request is given up."""
    read_ahead: bool = True
    """While you type, a server on this machine reads what will come before your request."""
    work_ahead: bool = True
    """While you read a plan, a server on this machine writes its first step, which waits for your yes."""
    bell: bool = True
    """The terminal rings when a task ends or asks after 10 seconds or more of work."""
    legacy_encoding: str | None = None
    """The encoding of your files that are not UTF-8 and declare none, such as gbk. Unset, it is guessed."""
    test_command: str | None = None
    """The command that runs the project's tests. Unset, it is found from the project's files."""
    check_timeout: PositiveFloat = 1800
    """Seconds allowed for one run of the tests, a linter or a type checker, or for a plan's command."""
    slow_suite_seconds: PositiveFloat = 60
    """If all the tests take longer, the related ones run first, and the rest are offered at the end."""
    command_timeout: PositiveFloat = 120
    """Seconds allowed for any other command that names no timeout of its own."""
    sandbox: Literal["auto", "off"] = "auto"
    """`auto` uses bubblewrap, Landlock or Seatbelt. With `off`, `--yes` covers unconfined commands."""
    update_tests: bool = False
    """With `--yes`, a plan may also change what the tests in its `tests_to_update` expect."""
    allow_files: tuple[str, ...] = ()
    """Protected files, such as a CI file, that `--yes` covers too."""
    allow_commands: tuple[str, ...] = ()
    """Commands that run without a question. Destructive ones still ask."""
    deny_commands: tuple[str, ...] = ()
    """Commands that never run."""
    allow_hosts: tuple[str, ...] = ()
    """What commands in the sandbox reach unasked, such as example.com, *.example.com or localhost:5432."""
    deny_hosts: tuple[str, ...] = ()
    """What they never reach, even if it is allowed or is a registry."""
    embed_seconds: NonNegativeFloat = 3
    """Seconds spent embedding while you type a task, or in a search. `mini-cursor index` does the rest."""
    exa_api_key: SecretStr | None = None
    """With it, the model can search the web through Exa."""
    exa_base_url: str = "https://api.exa.ai"
    """Where Exa is reached."""
    bocha_api_key: SecretStr | None = None
    """With it, and no key for Exa, the model can search the web through Bocha."""
    bocha_base_url: str = "https://api.bochaai.com"
    """Where Bocha is reached."""
    tool_mode: Literal["all", "selective"] = "all"
    """`all` offers every tool but the disabled ones. `selective` offers only the enabled ones."""
    enabled_tools: tuple[str, ...] = ()
    """The tools that are offered in selective mode."""
    disabled_tools: tuple[str, ...] = ()
    """Tools that are never offered."""
    read_only_tools: tuple[str, ...] = ()
    """Added tools that you know to change nothing. They run unasked, for questions too."""
    tool_timeout: PositiveFloat = 60
    """Seconds allowed for a page, a web search, or a call to an MCP server or to a tool of your own."""
    mcp_start_timeout: PositiveFloat = 30
    """Seconds that a task waits for an MCP server to start."""

    @property
    def uses_openai(self) -> bool:
        """Both must be set, so that a stray key never sends code to a cloud."""
        return bool(self.openai_base_url and self.openai_model)

    @property
    def chat_model(self) -> str:
        return self.openai_model if self.openai_model and self.uses_openai else self.model

    @property
    def chat_url(self) -> str:
        return self.openai_base_url if self.openai_base_url and self.uses_openai else self.base_url

    @property
    def named_tools(self) -> set[str]:
        return {tool for setting in TOOL_LISTS for tool in getattr(self, setting)}

    def is_enabled(self, tool: str) -> bool:
        return tool not in self.disabled_tools and (self.tool_mode == "all" or tool in self.enabled_tools)

    @field_validator("base_url")
    @classmethod
    def _ollama_address(cls, value: str) -> str:
        value = value.strip("\"'").strip()  # As Ollama does: on Windows, `set` keeps the quotes.
        has_scheme = "://" in value
        if not has_scheme and value.count(":") > 1 and "[" not in value and "@" not in value:
            value = f"[{value}]"
        parts = _split_address(value if has_scheme else f"http://{value}")
        host = {None: "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(parts.hostname, parts.hostname)
        port = parts.port or (None if has_scheme else OLLAMA_PORT)
        login, at, _ = parts.netloc.rpartition("@")
        address = (f"[{host}]" if ":" in str(host) else str(host)) + (f":{port}" if port else "")
        return _http_url(f"{parts.scheme}://{login}{at}{address}{parts.path}")

    @field_validator("openai_base_url", "embed_base_url")
    @classmethod
    def _openai_address(cls, value: str | None) -> str | None:
        return value and _http_url(value)

    @field_validator("local_servers")
    @classmethod
    def _addresses(cls, value: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(_http_url, value))

    @field_validator("allow_hosts", "deny_hosts")
    @classmethod
    def _host_patterns(cls, value: tuple[str, ...]) -> tuple[str, ...]:
        for text in value:
            Pattern.parse(text)
        return value

    @field_validator("model_family")
    @classmethod
    def _known_family(cls, value: str | None) -> str | None:
        if value and not family_named(value):
            raise ValueError(f"it should be one of {', '.join(family.name for family in FAMILIES)}")
        return value

    @field_validator("legacy_encoding")
    @classmethod
    def _known_encoding(cls, value: str | None) -> str | None:
        try:
            "a".encode(value or "ascii")
        except LookupError:
            raise ValueError("it should be an encoding such as gbk, shift_jis or cp1252") from None
        return value

    @field_validator("exa_base_url", "bocha_base_url")
    @classmethod
    def _search_address(cls, value: str) -> str:
        return _http_url(value)

    @field_validator("openai_api_key", "exa_api_key", "bocha_api_key")
    @classmethod
    def _fit_for_a_header(cls, value: SecretStr | None) -> SecretStr | None:
        # An HTTP client would refuse it in words that quote it.
        key = value.get_secret_value().strip() if value else ""
        if not (key.isascii() and key.isprintable()):
            raise ValueError("it should be one line of plain ASCII")
        return SecretStr(key) if key else None

    @field_validator(
        "mode", "strategy", "thinking", "prefill", "model_size", "sandbox", "tool_mode", mode="before"
    )
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return value.strip().lower() if isinstance(value, str) else value

    @field_validator(
        "local_servers",
        "allow_files",
        "allow_commands",
        "deny_commands",
        "allow_hosts",
        "deny_hosts",
        *TOOL_LISTS,
        mode="before",
    )
    @classmethod
    def _comma_list(cls, value: Any) -> Any:
        return [rule for rule in value.split(",") if rule.strip()] if isinstance(value, str) else value


def _http_url(value: str) -> str:
    parts = _split_address(value)
    if parts.scheme not in ("http", "https") or not parts.hostname or " " in value:
        raise ValueError(_NO_ADDRESS)
    return value.rstrip("/")


def _split_address(value: str) -> SplitResult:
    with suppress(ValueError):  # The parser's own error may quote a password.
        if (parts := urlsplit(value)).port != 0:
            return parts
    raise ValueError(_NO_ADDRESS)


def without_login(url: str) -> str:
    """An address fit to show: a user name and password in it are left out."""
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
