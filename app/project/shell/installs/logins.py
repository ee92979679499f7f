"""Which of the user's secret variables an install gets back."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..environment import withheld_variables
from .configs import Files, Setting
from .managers import DOWNLOAD_HOSTS
from .registries import REFERENCE, Config, hosts_in


def logins_for(configs: Sequence[Config]) -> dict[str, str]:
    secrets = _cargo_tokens() | withheld_variables()
    wanted = {name for config in configs for name in _wanted(config, secrets)}
    exposed = {name for config in configs for name in _exposed(config, secrets)}
    return {name: secrets[name] for name in wanted - exposed}


def _wanted(config: Config, secrets: dict[str, str]) -> set[str]:
    """The manager's own variables for logins, and those that the user's config names.

    A login such as POETRY_HTTP_BASIC_CORP_PASSWORD goes to whichever source the project calls `corp`.
    """
    own = _matching(secrets, f"{config.sources.named_logins}|{config.sources.general_logins}")
    return own | (_named_in(config.user) & secrets.keys())


def _exposed(config: Config, secrets: dict[str, str]) -> set[str]:
    """The secrets that the project's config could send to a host that the user's does not know."""
    # npm writes the registry that a login is for as `//host/:_authToken`.
    theirs = hosts_in(f"{scheme}:{key} {value}" for key, value in config.user for scheme in ("http", "https"))
    known = theirs | hosts_in([config.sources.public]) | set(DOWNLOAD_HOSTS.values())
    if config.hosts <= known:
        return set()
    exposed = _named_in(config.project)
    registries = [each for each in config.project if re.fullmatch(config.sources.addresses, each.key)]
    foreign = [each for each in registries if config.registries_in([each]) - known]
    if {_registry_name(each) for each in foreign} & {_registry_name(each) for each in config.user}:
        return set(secrets)
    if foreign:
        general = config.sources.general_logins
        exposed |= _matching(secrets, general)
        exposed |= _named_in(each for each in config.user if re.fullmatch(general, each.key))
    return exposed


def _registry_name(setting: Setting) -> str:
    """One name for both `registries.corp.index` in a file and `CARGO_REGISTRIES_CORP_INDEX`."""
    return "_".join(re.split(r"[._-]", setting.key)[-2:])


def _matching(names: Iterable[str], pattern: str) -> set[str]:
    return {name for name in names if re.fullmatch(pattern, name.lower())}


def _named_in(settings: Iterable[Setting]) -> set[str]:
    return {found[1] for key, value in settings for found in REFERENCE.finditer(f"{key} {value}")}


def _cargo_tokens() -> dict[str, str]:
    """The sandbox hides the file in which `cargo login` keeps them."""
    home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    settings = Files(home, {}).settings(home / "credentials.toml")
    tokens = [each for each in settings if each.key.startswith("registries.")]
    return {re.sub(r"[.-]", "_", f"cargo.{key}").upper(): value for key, value in tokens}
