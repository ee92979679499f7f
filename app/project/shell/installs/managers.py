"""Where each package manager is told about its registries."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from .configs import Setting


@dataclass(frozen=True)
class Sources:
    """A variable counts as a setting, under its name in lower case. Each pattern matches a whole name."""

    variables: str
    user_files: str
    """`$PREFIX_x` is the folder in which the program `x` is installed."""
    project_files: str
    addresses: str
    """The settings whose values are registries."""
    public: str
    is_replaced: Callable[[Sequence[Setting]], bool]
    """Whether the settings put another registry in the place of `public`."""
    lock_files: str = ""
    locked: str = "(?!)"
    """What stands before a download address in a lock file."""
    named_logins: str = "(?!)"
    """The variables that hold a login for the one registry that their name or value names."""
    general_logins: str = "(?!)"
    """The variables and settings that hold a login for whichever registry is in use."""


def _has(pattern: str) -> Callable[[Sequence[Setting]], bool]:
    """`pattern` matches the start of `key=value`."""
    return lambda settings: any(re.match(pattern, f"{key}={value}") for key, value in settings if value)


def _has_primary_source(settings: Sequence[Setting]) -> bool:
    """Poetry leaves PyPI out once a source is primary, which it is by default, unless PyPI is listed."""
    values = dict(settings)
    sources = [
        key.removesuffix("url") for key in values if re.fullmatch(r"tool\.poetry\.source\..*\.url", key)
    ]
    has_primary = any(values.get(f"{each}priority", "primary") in ("primary", "default") for each in sources)
    return has_primary and "tool.poetry.source.pypi.name" not in values


_NPM = Sources(
    variables="npm_config_.*",
    user_files="$NPM_CONFIG_USERCONFIG $NPM_CONFIG_GLOBALCONFIG $NPM_CONFIG_PREFIX/etc/npmrc"
    " $PREFIX_node/etc/npmrc $PREFIX_npm/npmrc /etc/npmrc",
    project_files=".npmrc",
    addresses=r"(.*[:_.])?registry",
    public="https://registry.npmjs.org",
    is_replaced=_has(r"(\w+_)?registry="),
    lock_files="package-lock.json npm-shrinkwrap.json",
    # In a lock file, npm takes the public registry to mean the configured one.
    locked=r'"resolved": "(?!https://registry\.npmjs\.org/)',
    named_logins=r"p?npm_config_(//.*|.*registry)",
    general_logins=r"(p?npm_config_)?_(auth|authtoken|password)",
)
_PNPM = replace(
    _NPM,
    variables="p?npm_config_.*",
    user_files=f"{_NPM.user_files} $CONFIG/pnpm/rc $CONFIG/pnpm/auth.ini $CONFIG/pnpm/config.yaml"
    " ~/Library/Preferences/pnpm/rc",
    project_files=".npmrc pnpm-workspace.yaml",
    addresses=rf"{_NPM.addresses}|registries\..*",
    is_replaced=_has(r"((\w+_)?registry|registries\.default)="),
    lock_files="pnpm-lock.yaml",
    locked=r"\b(?:tarball|repo): ",
)
_YARN_1 = replace(
    _NPM,
    variables="npm_config_.*|yarn_.*",
    user_files=f"{_NPM.user_files} ~/.yarnrc $CONFIG/yarn/config",
    project_files=".npmrc .yarnrc",
    public="https://registry.yarnpkg.com https://registry.npmjs.org",
    lock_files="yarn.lock",
    locked=r'^ +resolved "?',
    general_logins=rf"{_NPM.general_logins}|yarn_auth_token",
)
_YARN = Sources(
    variables="yarn_.*",
    user_files="~/.yarnrc.yml",
    project_files=".yarnrc.yml",
    addresses=r"(.*\.)?npmregistryserver|yarn_npm_registry_server",
    public="https://registry.yarnpkg.com",
    is_replaced=_has("(npmregistryserver|yarn_npm_registry_server)="),
    lock_files="yarn.lock",
    locked=r'^ +resolution: "@?[^@"]+@',
    named_logins="yarn_npm_registry_server",
    general_logins="yarn_npm_auth_.*|npmauth(token|ident)",
)
_BUN = replace(
    _NPM,
    variables="(npm|bun)_config_.*",
    user_files="$NPM_CONFIG_USERCONFIG ~/.bunfig.toml $CONFIG/.bunfig.toml",
    project_files=".npmrc bunfig.toml",
    addresses=rf"{_NPM.addresses}|install\.(registry\.url|scopes\..*)",
    is_replaced=_has(r"(\w+_|install\.)?registry(\.url)?="),
    lock_files="bun.lock",
    locked=r'\["[^"]+(?:", "|@)',
    general_logins=rf"{_NPM.general_logins}|(npm|bun)_config_token",
)
_COREPACK = Sources(
    variables="corepack_.*",
    user_files="",
    project_files="",
    addresses="corepack_npm_registry",
    public="https://registry.npmjs.org https://registry.yarnpkg.com https://repo.yarnpkg.com",
    is_replaced=_has("corepack_npm_registry="),
    named_logins="corepack_npm_.*",
)
_PIP = Sources(
    variables="pip_.*",
    user_files="$PIP_CONFIG_FILE $CONFIG/pip/pip.conf ~/.pip/pip.conf /etc/pip.conf /etc/xdg/pip/pip.conf"
    " $SUPPORT/pip/pip.conf $APPDATA/pip/pip.ini $VIRTUAL_ENV/pip.conf",
    project_files="",
    addresses=r"(pip_|uv_|(tool\.uv\.)?(pip\.)?)((extra.)?index.url|find.links)|i|f",
    public="https://pypi.org",
    is_replaced=_has(r"((pip_)?index.url|i)="),
    locked=r"^(?:-e +|[\w.\[\],-]+ *@ *)?",
    named_logins="pip_((extra_)?index_url|find_links)",
)
_UV = replace(
    _PIP,
    variables="uv_.*",
    user_files="$UV_CONFIG_FILE $CONFIG/uv/uv.toml /etc/uv/uv.toml /etc/xdg/uv/uv.toml $APPDATA/uv/uv.toml",
    project_files="uv.toml pyproject.toml",
    addresses=rf"{_PIP.addresses}|uv_(default_)?index|(tool\.uv\.)?index\..*\.url|tool\.uv\.sources\..*\.(url|git)",
    is_replaced=_has(r"(uv_|(tool\.uv\.)?(pip\.)?)(index.url=|default_index=|index\..*\.default=True)|i="),
    lock_files="uv.lock",
    locked=rf'\b(?:url|registry|git) = "|{_PIP.locked}',
    named_logins="uv_((default_|extra_)?index.*|find_links)",
)
_POETRY = Sources(
    variables="poetry_.*",
    user_files="$POETRY_CONFIG_DIR/config.toml $CONFIG/pypoetry/config.toml $SUPPORT/pypoetry/config.toml",
    project_files="pyproject.toml poetry.toml",
    addresses=r"tool\.poetry\.(source|(.*\.)?dependencies)\..*\.(url|git)|(poetry_)?repositories.*url",
    public="https://pypi.org",
    is_replaced=_has_primary_source,
    lock_files="poetry.lock",
    locked='^url = "',
    named_logins="poetry_http_basic_.*",
)
_CARGO = Sources(
    variables="cargo_.*",
    user_files="$CARGO_HOME/config.toml",
    project_files=".cargo/config.toml Cargo.toml",
    addresses=r"(cargo_)?registries.*index|source\..*\.registry|(.*dependencies|patch)\..*\.git",
    public="https://index.crates.io https://crates.io",
    is_replaced=_has(r"source\.crates-io\.replace-with="),
    lock_files="Cargo.lock",
    locked=r'^source = "(?=git|sparse)',
    named_logins="cargo_registries_.*_(token|index)",
)
_GO = Sources(
    variables="go[a-z]+",
    user_files="$GOENV $CONFIG/go/env $SUPPORT/go/env",
    project_files="",
    addresses="goproxy",
    public="https://proxy.golang.org",
    is_replaced=_has("goproxy="),
    named_logins="goproxy",
)
_GO_CHECKSUMS = replace(
    _GO, addresses="gosumdb", public="https://sum.golang.org", is_replaced=_has("gosumdb=(?!sum.golang.org)")
)
_MAVEN = Sources(
    variables="mvnw_.*",
    user_files="~/.m2/settings.xml $PREFIX_mvn/conf/settings.xml $MAVEN_HOME/conf/settings.xml"
    " $PREFIX_mvn/libexec/conf/settings.xml",
    project_files="pom.xml */pom.xml .mvn/settings.xml .mvn/wrapper/maven-wrapper.properties",
    addresses=r".*(mirrors|repositories)\..*\.url|(distribution|wrapper)url|mvnw_repourl",
    public="https://repo.maven.apache.org",
    is_replaced=_has(r".*\.mirrorof=(?!.*!central)(.*,)? *(central|\*|external:\*) *(,|$)"),
    general_logins="mvnw_password",
)

SOURCES = {
    "npm": [_NPM],
    "pnpm": [_PNPM],
    "yarn 1": [_YARN_1],
    "yarn": [_YARN],
    "bun": [_BUN],
    "corepack": [_COREPACK],
    "pip": [_PIP],
    "uv": [_UV],
    "poetry": [_POETRY],
    "poetry lock": [_POETRY],
    "cargo": [_CARGO],
    "go": [_GO, _GO_CHECKSUMS],
    "maven": [_MAVEN],
}
DOWNLOAD_HOSTS = {
    "pypi.org:443": "files.pythonhosted.org:443",
    "test.pypi.org:443": "test-files.pythonhosted.org:443",
    "index.crates.io:443": "static.crates.io:443",
    "proxy.golang.org:443": "storage.googleapis.com:443",
}
"""The registries that keep their files on another host."""
