"""Proxies: the one in a manager's config, and the settings that make a manager use the sandbox's."""

import os
import re
from collections.abc import Mapping, Sequence

from .configs import Setting

_PROXY_KEY = re.compile(r"(?:\w+_config_|yarn_|pip_|cargo_)?(?:(https|http|no)[-_.]?)?proxy(?:\[\])?")
_ADDRESS_VARIABLES = (
    *("npm_config_proxy", "npm_config_https_proxy", "pnpm_config_proxy", "pnpm_config_https_proxy"),
    *("YARN_HTTP_PROXY", "YARN_HTTPS_PROXY", "PIP_PROXY", "CARGO_HTTP_PROXY"),
)
_JAVA_VARIABLES = ("MAVEN_OPTS", "GRADLE_OPTS")
# From 3.9 on, Maven reads Java's proxy properties only when it is told to.
_MAVEN_SWITCHES = ("aether.connector.http.useSystemProperties", "aether.transport.apache.useSystemProperties")


def configured_proxies(settings: Sequence[Setting]) -> dict[str, str]:
    """The proxies that the settings name, by scheme. The first value of a setting counts."""
    found: dict[str, str] = {}
    for key, value in settings:
        text = os.path.expandvars(value.strip("\"'"))
        if (named := _PROXY_KEY.fullmatch(key)) and text not in ("", "null", "false"):
            kind = named[1] or "http"
            found[kind] = f"{found.get(kind, '')},{text}" if kind == "no" else found.get(kind, text)
    url = found.get("https") or found.get("http")
    return {"http": url, "https": url, **found} if url else {}


def proxy_settings(port: int, variables: Mapping[str, str]) -> dict[str, str]:
    """`variables` are the command's so far. The Java options among them are kept."""
    options = [f"-D{scheme}.proxyHost=127.0.0.1 -D{scheme}.proxyPort={port}" for scheme in ("http", "https")]
    options += [f"-D{switch}=true" for switch in _MAVEN_SWITCHES]
    return {
        **dict.fromkeys(_ADDRESS_VARIABLES, f"http://127.0.0.1:{port}"),
        **{name: " ".join([variables.get(name, ""), *options]).strip() for name in _JAVA_VARIABLES},
        "npm_config_noproxy": "localhost,127.0.0.1,::1",
    }
