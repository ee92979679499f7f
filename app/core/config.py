"""Where settings come from. Strongest first: flags, environment, the workspace's `.env`, the config."""

import difflib
import io
import json
import os
import re
import threading
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pydantic import SecretStr, ValidationError

from . import trust
from .decoding import decode_bytes
from .errors import SetupError
from .key_addresses import ADDRESS_SETTINGS, OWNER_ENTRIES, plain_address
from .paths import config_file, state_dir
from .secrets import is_distinct, know
from .settings import Settings, without_login
from .storage import one_at_a_time, require_format, write_private

FORMAT = 1
MAX_FILE_BYTES = 1_000_000
HIDDEN = "(hidden)"
SERVERS_FLAG = "mcp_servers"
"""The one flag that is no setting: an `mcpServers` mapping, as JSON, for one conversation."""
REMOVED = ("max_line_guesses",)
"""Settings of earlier releases. A config is read without them, and loses them when it is next saved."""
_TRUST_TOPIC = "settings"
_ENVIRONMENT_LOCK = threading.RLock()
_OWN_NAMES = {
    "OLLAMA_MODEL": "model",
    "OLLAMA_EMBED_MODEL": "embed_model",
    "OLLAMA_HOST": "base_url",
    "OLLAMA_BASE_URL": "base_url",  # after OLLAMA_HOST, so it wins
    "OPENAI_BASE_URL": "openai_base_url",
    "OPENAI_MODEL": "openai_model",
    "OPENAI_API_KEY": "openai_api_key",
    "EXA_API_KEY": "exa_api_key",
    "BOCHAAI_API_KEY": "bocha_api_key",
}
VARIABLES = _OWN_NAMES | {
    f"MINI_CURSOR_{name.upper()}": name for name in Settings.model_fields if name not in _OWN_NAMES.values()
}
"""Each environment variable that we read, and the setting that it gives."""
_VARIABLE_OF = {name: variable for variable, name in VARIABLES.items()}

Layer = dict[str, tuple[Any, str]]
"""Setting -> its value, and where the user wrote it."""


@dataclass(frozen=True)
class RepositorySettings:
    """Our keys in a workspace's `.env`."""

    safe: dict[str, str]
    """Local model names, which apply at once."""
    guarded: dict[str, str]
    """The rest, which apply only once these very values are trusted."""
    trusted: bool | None

    def question(self) -> str:
        lines = ["This folder's .env asks for these settings:"]
        for key, value in self.guarded.items():
            if VARIABLES[key] in ("base_url", "openai_base_url", "embed_base_url"):
                lines.append(f"  {key}: your code would be sent to {re.sub(r'//[^/]*@', '//', value)}")
            elif VARIABLES[key].endswith("_base_url"):
                address = re.sub(r"//[^/]*@", "//", value)
                lines.append(f"  {key}: web searches would be sent to {address}")
            elif is_key(VARIABLES[key]):
                lines.append(f"  {key}={HIDDEN}")
            elif is_cloud_name(value):
                lines.append(f"  {key}={value}: your code would be sent to Ollama's cloud")
            else:
                lines.append(f"  {key}={value}")
        return "\n".join([*lines, "Trust them?"])

    def ignored(self) -> str:
        return f"Ignoring {', '.join(self.guarded)} in this folder's .env: you have not trusted those values."

    def fingerprint(self) -> str:
        return _fingerprint(self.guarded)


def load_settings(root: Path, flags: Mapping[str, Any] | None = None) -> Settings:
    return validated(merged_layers(root, flags))


def shown_settings(root: Path, flags: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Every setting as plain JSON, with no key or login in it."""
    return {name: shown_value(name, value) for name, value in load_settings(root, flags)}


def overrides(root: Path, flags: Mapping[str, Any] | None = None) -> dict[str, str]:
    """The settings for which something outranks the config, each with the flag or variable that does."""
    places = {name: place for name, (_, place) in merged_layers(root, flags).items()}
    return {name: place for name, place in places.items() if place and not place.endswith(str(config_file()))}


def is_key(setting: str) -> bool:
    return setting.endswith("_api_key")


def setting_named(word: str) -> str:
    """A setting by its name in the config or by its variable, in either case."""
    word = word.strip().replace("-", "_")
    name = VARIABLES.get(word.upper(), word.lower())
    if name not in Settings.model_fields:
        # What follows an equals sign may be a key.
        raise _unknown(word.partition("=")[0], word.partition("=")[0])
    return name


def saved_names() -> list[str]:
    """What the config holds, valid or not."""
    return list(_config_values())


def shown_value(name: str, value: Any) -> Any:
    if isinstance(value, SecretStr):
        return HIDDEN
    if isinstance(value, tuple):
        return list(value)
    return without_login(value) if value and name.endswith("base_url") else value


def settings_if_saved(root: Path, flags: Mapping[str, Any] | None, values: Mapping[str, Any]) -> Settings:
    """An address that is only being tried gets no key, unless that is its own or is given with it."""
    saved = _config_with(values)
    now, layer = merged_layers(root, flags), merged_layers(root, flags, values)
    for key in ADDRESS_SETTINGS.keys() & layer.keys():
        is_saved_for_it = layer[key] == saved.get(key) and (key in values or _saved_for(key, {}))
        if not (is_saved_for_it or _address_in(layer, key) == _address_in(now, key)):
            del layer[key]
    return validated(layer)


def _config_with(values: Mapping[str, Any]) -> Layer:
    changed = config_layer() | {name: (value, name) for name, value in values.items()}
    return {name: entry for name, entry in changed.items() if entry[0] is not None}


def merged_layers(
    root: Path, flags: Mapping[str, Any] | None, changes: Mapping[str, Any] | None = None
) -> Layer:
    """With `changes`, as if the config had them."""
    repository = repository_settings(root)
    applied = repository.safe | (repository.guarded if repository.trusted else {})
    saved, project = _config_with(changes or {}), _variable_layer(applied, " in .env")
    exported = _variable_layer(_environment(), "")
    layer = saved | project | exported
    for key in ADDRESS_SETTINGS.keys() & layer.keys():
        layer[key] = _key_in_force(key, saved, project, exported, _saved_for(key, changes or {}))
    given = {name: (value, f"--{name.replace('_', '-')}") for name, value in (flags or {}).items()}
    given = {name: entry for name, entry in given.items() if entry[0] is not None and name != SERVERS_FLAG}
    if "model" in given and "openai_base_url" in layer and "openai_model" in layer:
        given["openai_model"] = given.pop("model")
    return layer | given


def _address_in(layer: Layer, key: str) -> str:
    """Where these settings would send that key. Empty if nowhere."""
    name = ADDRESS_SETTINGS[key]
    return plain_address(layer[name][0] if name in layer else Settings.model_fields[name].default)


def _key_in_force(key: str, saved: Layer, project: Layer, exported: Layer, saved_for: str) -> tuple[Any, str]:
    """The strongest key that belongs to the address in force. The user's keys go to no project's address."""
    in_force, users_own = _address_in(saved | project | exported, key), _address_in(saved | exported, key)
    for source, owner in ((exported, users_own), (project, in_force), (saved, saved_for or users_own)):
        if key in source and owner == in_force:
            return source[key]
    _, variable = (project | exported).get(ADDRESS_SETTINGS[key], (None, ""))
    return None, variable


def _saved_for(key: str, changes: Mapping[str, Any]) -> str:
    """The address that the config's key belongs to, after these changes. Empty if it never had one."""
    exported = _variable_layer(_environment(), "")
    if key in changes:
        changed, is_given_with_it = _config_with(changes), ADDRESS_SETTINGS[key] in changes
        return _address_in(changed if is_given_with_it else changed | exported, key)
    saved = config_layer()
    if ADDRESS_SETTINGS[key] not in saved:
        saved |= exported
    return plain_address(_config_values().get(OWNER_ENTRIES[key])) or _address_in(saved, key)


def withheld_keys(root: Path, flags: Mapping[str, Any] | None = None) -> list[str]:
    """The keys that are set, but belong to another address than the one in force."""
    return [name for name, (value, _) in merged_layers(root, flags).items() if is_key(name) and value is None]


def repository_settings(root: Path) -> RepositorySettings:
    values, environment = _read_dotenv(root / ".env"), _environment()
    safe = {
        key: value
        for key, value in values.items()
        if key in ("OLLAMA_MODEL", "OLLAMA_EMBED_MODEL") and not is_cloud_name(value)
    }
    guarded = {key: value for key, value in values.items() if key not in safe and not environment.get(key)}
    for key, address in ADDRESS_SETTINGS.items():
        key_variable, address_variable = _VARIABLE_OF[key], _VARIABLE_OF[address]
        if key_variable in values and address_variable in values:
            # The project's key goes with the project's address, whatever key the user has exported.
            if address_variable in guarded:
                guarded[key_variable] = values[key_variable]
            elif plain_address(values[address_variable]) != plain_address(environment[address_variable]):
                guarded.pop(key_variable, None)
    known = config_layer() | _variable_layer({**values, **environment}, "")
    if not ("openai_base_url" in known and "openai_model" in known):
        # They would have no effect, and most likely belong to the user's own application.
        guarded = {key: value for key, value in guarded.items() if not key.startswith("OPENAI_")}
    trusted = trust.decision(root, _TRUST_TOPIC, _fingerprint(guarded)) if guarded else None
    return RepositorySettings(safe, guarded, trusted)


def trust_repository_settings(root: Path, guarded: dict[str, str], *, trusted: bool) -> None:
    trust.decide(root, _TRUST_TOPIC, _fingerprint(guarded), trusted=trusted)


def is_cloud_name(model: str) -> bool:
    """Ollama forwards such a model's prompts from localhost to its cloud."""
    return model.strip().lower().endswith((":cloud", "-cloud"))


@contextmanager
def changing() -> Iterator[None]:
    """Two changes to the user's config that are made at once would otherwise keep only one."""
    with one_at_a_time(state_dir() / "config.lock"):
        yield


@changing()
def save_settings(values: Mapping[str, Any]) -> None:
    """Change the user's config, keeping its comments. None removes a setting."""
    import tomlkit

    path = config_file()
    # Only these values are checked, so that a config with several mistakes can be mended one at a time.
    changed = _config_with(values)
    valid = validated({name: entry for name, entry in changed.items() if name in values})
    document = tomlkit.parse(read_text(path))
    document.setdefault("format", FORMAT)
    for name in REMOVED:
        document.pop(name, None)
    for name, value in values.items():
        if value is None or getattr(valid, name) is None:
            document.pop(name, None)
        else:
            document[name] = _stored(getattr(valid, name))
    for key, entry in OWNER_ENTRIES.items():
        owner = _saved_for(key, values) if key in document else ""
        if owner and owner != _address_in(changed, key):
            document[entry] = owner
        else:
            document.pop(entry, None)
    write_private(path.resolve(), tomlkit.dumps(document).encode())


def _stored(value: Any) -> Any:
    if isinstance(value, SecretStr):
        return value.get_secret_value()
    return list(value) if isinstance(value, tuple) else value


def _fingerprint(values: dict[str, str]) -> str:
    return json.dumps(values, sort_keys=True)


@contextmanager
def hidden_variables(is_hidden: Callable[[str], bool]) -> Iterator[None]:
    """Takes variables out of the environment. A thread that loads settings meanwhile waits for them."""
    with _ENVIRONMENT_LOCK:
        hidden = {name: os.environ.pop(name) for name in list(os.environ) if is_hidden(name)}
        try:
            yield
        finally:
            os.environ.update(hidden)


def _environment() -> dict[str, str]:
    with _ENVIRONMENT_LOCK:
        return {name: os.environ[name] for name in VARIABLES if name in os.environ}


def _variable_layer(variables: Mapping[str, str], place: str) -> Layer:
    given = {key: value for key in VARIABLES if (value := variables.get(key, "").strip())}
    return {VARIABLES[key]: (value, key + place) for key, value in given.items()}


def config_layer(text: str | None = None) -> Layer:
    """With `text`, as if the config held that."""
    path, values = config_file(), _config_values(text)
    others = (*REMOVED, *OWNER_ENTRIES.values())
    return {name: (value, f"{name} in {path}") for name, value in values.items() if name not in others}


def _config_values(text: str | None = None) -> dict[str, Any]:
    path = config_file()
    try:
        values = tomllib.loads(read_text(path) if text is None else text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SetupError(f"{path} is not valid TOML: {error}. Correct it, or delete the file.") from error
    require_format(path, values.pop("format", FORMAT), FORMAT)
    return values


def _read_dotenv(path: Path) -> dict[str, str]:
    text = read_text(path)
    if not any(key in text for key in VARIABLES):
        return {}
    from dotenv import dotenv_values

    # No interpolation: `${OPENAI_API_KEY}` would let a repository copy a secret into an address.
    values = dotenv_values(stream=io.StringIO(text), interpolate=False)
    return {key: value for key, value in values.items() if key in VARIABLES and value}


def read_text(path: Path) -> str:
    """A settings file as editors and Windows shells save it. A missing one is empty."""
    try:
        if not path.is_file():
            return ""
        if path.stat().st_size > MAX_FILE_BYTES:
            raise SetupError(f"{path} is over the limit of {MAX_FILE_BYTES:,} bytes for a settings file.")
        data = path.read_bytes()
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}.") from error
    decoded = decode_bytes(data)
    if decoded is None:
        raise SetupError(f"{path} is a binary file, not text.")
    return decoded.text.replace("\r\n", "\n").replace("\r", "\n")


def _unknown(name: str, place: str) -> SetupError:
    if name.lower() in REMOVED:
        return SetupError(f"The setting {name} has been removed. See UPGRADE.md.")
    close = difflib.get_close_matches(VARIABLES.get(name, name.lower()), Settings.model_fields, n=1)
    return SetupError(f"Unknown setting {place}." + (f" Use {close[0]}." if close else ""))


def validated(layer: Layer) -> Settings:
    try:
        settings = Settings(**{name: value for name, (value, _) in layer.items()})
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        place = layer[name][1]
        if problem["type"] == "extra_forbidden":
            raise _unknown(name, place) from None
        reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        raise SetupError(f"Bad setting {place}: {reason}.") from None
    know({key: key for key in _keys_of(settings)})
    return settings


def _keys_of(settings: Settings) -> list[str]:
    """Without the words that local servers take for a key, such as `ollama` or `lm-studio`."""
    keys = [value.get_secret_value() for _, value in settings if isinstance(value, SecretStr)]
    addresses = [value for name, value in settings if value and name.endswith("base_url")]
    return list(filter(is_distinct, [*keys, *(urlsplit(each).password or "" for each in addresses)]))
