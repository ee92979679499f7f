"""Settings for the managers that ignore `HTTPS_PROXY`, or prefer a proxy from their own config."""

from collections.abc import Mapping

_ADDRESS_VARIABLES = (
    *("npm_config_proxy", "npm_config_https_proxy", "pnpm_config_proxy", "pnpm_config_https_proxy"),
    *("YARN_HTTP_PROXY", "YARN_HTTPS_PROXY", "PIP_PROXY", "CARGO_HTTP_PROXY"),
)
_JAVA_VARIABLES = ("MAVEN_OPTS", "GRADLE_OPTS")
# From 3.9 on, Maven reads Java's proxy properties only when it is told to.
_MAVEN_SWITCHES = ("aether.connector.http.useSystemProperties", "aether.transport.apache.useSystemProperties")


def proxy_settings(port: int, variables: Mapping[str, str]) -> dict[str, str]:
    """`variables` are the command's so far. The Java options among them are kept."""
    options = [f"-D{scheme}.proxyHost=127.0.0.1 -D{scheme}.proxyPort={port}" for scheme in ("http", "https")]
    options += [f"-D{switch}=true" for switch in _MAVEN_SWITCHES]
    return {
        **dict.fromkeys(_ADDRESS_VARIABLES, f"http://127.0.0.1:{port}"),
        **{name: " ".join([variables.get(name, ""), *options]).strip() for name in _JAVA_VARIABLES},
        "npm_config_noproxy": "localhost,127.0.0.1,::1",
    }
