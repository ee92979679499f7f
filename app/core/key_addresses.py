"""Which address each key belongs to. A key is sent to no other."""

from urllib.parse import urlsplit

from .settings import without_login

ADDRESS_SETTINGS = {
    "openai_api_key": "openai_base_url",
    "exa_api_key": "exa_base_url",
    "bocha_api_key": "bocha_base_url",
}
"""Each key's setting, and the setting that says where it is sent."""
OWNER_ENTRIES = {key: f"{key}_for" for key in ADDRESS_SETTINGS}
"""The config's entry for the address that a key was saved for, where the config names another or none."""


def plain_address(address: object) -> str:
    """Without a login, a default port or a final `/v1`. Empty if there is no address."""
    try:
        parts = urlsplit(without_login(str(address or "").strip()))
    except ValueError:
        return ""
    host = parts.netloc.lower().removesuffix(":443" if parts.scheme == "https" else ":80")
    return parts._replace(netloc=host, path=parts.path.rstrip("/").removesuffix("/v1")).geturl()
