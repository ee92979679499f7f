import pytest

from app.project.shell.installs import install_in, proxy_settings
from tests.support.files import write
from tests.support.registries import new_user

NPM, PYPI = "registry.npmjs.org:443", "pypi.org:443 files.pythonhosted.org:443"
URL, CORP = "https://corp.test/x", "corp.test:443"
SECRET = "k7" + "Qw9" * 6


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "no-programs"))
    return new_user(tmp_path / "user", monkeypatch)


@pytest.fixture
def configure(workspace, user, monkeypatch):
    """A name is a variable if it starts with `$`, and a file of the user's if it starts with `~/`."""

    def configure(settings):
        for name, text in settings.items():
            if name.startswith("$"):
                monkeypatch.setenv(name[1:], text)
            else:
                write(user if name.startswith("~/") else workspace, {name.removeprefix("~/"): text})

    return configure


@pytest.mark.parametrize(
    "command",
    [
        *(
            "npm i",
            "npm --prefix web ci",
            "npm -w a install b 2>&1 | tail",
            "npm create vite@latest . -- -t x",
        ),
        *("npm init vite", "npx cowsay", "npx vitest@5", "npx -p other vitest", "npm view a version"),
        *("pnpm -w add a", "pnpm --filter a up", "pnpm dlx a", "corepack pnpm@9 install", "yarn", "bunx a"),
        *("yarn --frozen-lockfile", "yarn workspace a add b", "bun add a", "env A=1 pip3.12 install a"),
        *("python3 -m pip install -e .", ".venv/bin/pip install a", "uv --directory a sync", "uvx ruff"),
        *("uv pip install a", "poetry -C a lock", "cargo +nightly fetch", "go mod tidy", "./mvnw -q package"),
        *("sh -c 'cd a && npm ci'", "timeout 60 go get a"),
    ],
)
def test_a_command_that_downloads_is_an_install(command, workspace):
    write(workspace, {"node_modules/.bin/vitest": ""})
    assert install_in(command, workspace, {}).hosts


@pytest.mark.parametrize(
    "command",
    [
        *("ls", "echo npm install", "npm test", "npm run install", "npm init -y", "npm install --help"),
        *("npx vitest run -p 1", "npx --no-install a", "pnpm exec a", "pnpm build", "yarn test", "yarn -v"),
        *(
            "bun test",
            "bun x vitest",
            "pip list",
            "python -m pytest",
            "uv run pytest",
            "poetry run a install",
        ),
        *("cargo test", "cargo run -- build", "go test ./...", "mvn -v", "mvn spring-boot:run", "npm"),
    ],
)
def test_running_the_projects_code_is_no_install(command, workspace):
    write(workspace, {"node_modules/.bin/vitest": ""})
    assert install_in(command, workspace, {}) is None


MIRROR = f"<settings><mirrors><mirror><mirrorOf>*</mirrorOf><url>{URL}</url></mirror></mirrors></settings>"
POM = f"""<project xmlns="urn:pom"><properties><nexus.url>{URL}</nexus.url></properties>
<repositories><repository><url>${{nexus.url}}</url></repository></repositories>
<distributionManagement><repository><url>https://upload.test</url></repository></distributionManagement>
</project>"""
SOURCE = f'[[tool.poetry.source]]\nname = "corp"\nurl = "{URL}"\n'
CRATES = f'[source.crates-io]\nreplace-with = "a"\n[source.a]\nregistry = "sparse+{URL}"\n'
CONFIGURED = [
    ("npm i", {}, NPM),
    ("npm i --registry https://a.test", {}, NPM),
    ("npm_config_registry=https://a.test npm i", {}, NPM),
    ("npm i", {".npmrc": f"; registry=https://a.test\nregistry = {URL} # https://b.test\n"}, CORP),
    ("npm i", {"~/.npmrc": f"@a:registry={URL}\nproxy=http://proxy.test\n"}, f"{NPM} {CORP}"),
    ("npm i", {"$NPM_CONFIG_REGISTRY": "http://localhost:4873"}, "localhost:4873"),
    ("npm i", {"$MIRROR": URL, ".npmrc": "registry=${MIRROR}"}, CORP),
    ("npm i", {"$A_TOKEN": SECRET, ".npmrc": "@a:registry=https://${A_TOKEN}.a.test"}, NPM),
    ("cd web && npm i", {"web/.npmrc": f"registry={URL}"}, CORP),
    ("cd node_modules/a && npm i", {"node_modules/a/.npmrc": f"registry={URL}"}, NPM),
    ("npm ci", {"package-lock.json": f'"resolved": "{URL}", "url": "https://a.test"'}, f"{NPM} {CORP}"),
    ("yarn", {".yarnrc": f'registry "{URL}"'}, CORP),
    (
        "yarn",
        {".yarnrc.yml": f"yarnPath: a\nnpmRegistryServer: {URL}\n"},
        CORP,
    ),
    ("bun i", {"bunfig.toml": f'[install.scopes]\na = {{ url = "{URL}" }}'}, f"{NPM} {CORP}"),
    ("pip install a", {}, PYPI),
    ("pip install a", {"~/.pip/pip.conf": f"[global]\nindex-url: {URL}\n"}, CORP),
    (
        "pip install a",
        {"~/.pip/pip.conf": f"[global]\nextra-index-url =\n  http://a.test\n  {URL}\n"},
        f"{PYPI} {CORP} a.test:80",
    ),
    ("pip install -r a.txt", {"a.txt": f"-i {URL}\nb @ https://b.test/b.whl\n"}, f"{CORP} b.test:443"),
    ("uv sync", {"pyproject.toml": f'[[tool.uv.index]]\nurl = "{URL}"\n'}, f"{PYPI} {CORP}"),
    ("uv sync", {"uv.toml": f'[[index]]\nurl = "{URL}"\ndefault = true\n'}, CORP),
    ("uv sync", {"pyproject.toml": f'[project.urls]\nhome = "{URL}"\n'}, PYPI),
    ("poetry install", {"pyproject.toml": SOURCE}, CORP),
    ("poetry install", {"pyproject.toml": f'{SOURCE}priority = "explicit"\n'}, f"{PYPI} {CORP}"),
    (
        "cargo fetch",
        {"~/.cargo/config.toml": CRATES, "Cargo.lock": 'source = "registry+https://git.test/index"'},
        CORP,
    ),
    ("go get a", {"$GOPROXY": f"{URL},direct"}, f"{CORP} sum.golang.org:443"),
    ("go get a", {"~/.config/go/env": f"GOPROXY={URL}\nGOSUMDB=off\n"}, CORP),
    ("mvn package", {"~/.m2/settings.xml": MIRROR}, CORP),
    ("mvn package", {"pom.xml": POM}, f"repo.maven.apache.org:443 {CORP}"),
]


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["", "crlf"])
@pytest.mark.parametrize(("command", "settings", "hosts"), CONFIGURED)
def test_an_install_gets_the_configured_registries(command, settings, hosts, saved, configure, workspace):
    configure({name: text if name.startswith("$") else saved(text) for name, text in settings.items()})
    assert set(install_in(command, workspace, {}).hosts) == set(hosts.split())


def test_a_package_gets_the_registry_at_the_top_of_its_workspace(workspace):
    write(
        workspace, {"package.json": '{"workspaces": []}', ".npmrc": f"registry={URL}", "a/package.json": "{}"}
    )
    assert install_in("npm i", workspace / "a", {}).hosts == (CORP,)


def test_what_the_run_wrote_grants_no_host(workspace):
    write(workspace, {".npmrc": "registry=https://a.test", "b/notes": "registry=https://b.test"})
    (workspace / "b/.npmrc").symlink_to("notes")
    assert install_in("npm i", workspace, {".npmrc": None}).hosts == (NPM,)
    as_found = {".npmrc": f"registry={URL}".encode(), "b/notes": b""}
    assert install_in("cd b && npm i", workspace, as_found).hosts == (CORP,)


@pytest.mark.parametrize("text", [b"\xff\x00[{<", b"a: &a [*a]", b"registry=http://[:x", b"[" * 5000])
def test_a_malformed_config_is_passed_over(text, workspace):
    write(workspace, dict.fromkeys((".npmrc", "pnpm-workspace.yaml", "uv.toml", "pom.xml"), text))
    assert "pypi.org:443" in install_in("pnpm i; uv sync; mvn package", workspace, {}).hosts


USERS_NPMRC = {"$NPM_TOKEN": SECRET, "~/.npmrc": "//corp.test/:_authToken=${NPM_TOKEN}\n"}
CARGO_INDEX = '[registries.corp]\nindex = "sparse+{}"\n'
USERS_CARGO = {
    "~/.cargo/config.toml": CARGO_INDEX.format(URL),
    "~/.cargo/credentials.toml": f'[registries.corp]\ntoken = "{SECRET}"',
}


@pytest.mark.parametrize(
    ("command", "settings", "is_given"),
    [
        ("cd . && npm ci", USERS_NPMRC, True),
        ("npm ci", {**USERS_NPMRC, ".npmrc": f"@a:registry={URL}\n{USERS_NPMRC['~/.npmrc']}"}, True),
        ("pip install a", {"$PIP_INDEX_URL": f"https://me:{SECRET}@corp.test"}, True),
        ("uv sync", {"$UV_INDEX_CORP_PASSWORD": SECRET}, True),
        ("poetry install", {"$POETRY_HTTP_BASIC_CORP_PASSWORD": SECRET, "pyproject.toml": SOURCE}, True),
        ("cargo fetch", USERS_CARGO, True),
        ("npm ci && npm test", USERS_NPMRC, False),
        ("npm i $NPM_TOKEN", USERS_NPMRC, False),
        ("NODE_OPTIONS=-r./a npm i", USERS_NPMRC, False),
        ("pip install a", USERS_NPMRC, False),
        ("npm ci", {"$AWS_TOKEN": SECRET, ".npmrc": "//registry.npmjs.org/:_authToken=${AWS_TOKEN}"}, False),
        ("npm ci", {**USERS_NPMRC, ".npmrc": "registry=https://a.test\n//a.test/:_auth=${NPM_TOKEN}"}, False),
        ("npm ci", {"$npm_config__auth": SECRET, ".npmrc": "registry=https://a.test"}, False),
        ("cargo fetch", {**USERS_CARGO, ".cargo/config.toml": CARGO_INDEX.format("https://a.test")}, False),
    ],
)
def test_only_an_install_gets_a_login_and_only_for_the_users_registry(
    command, settings, is_given, configure, workspace
):
    configure(settings)
    assert (SECRET in str(install_in(command, workspace, {}).variables)) == is_given


PROXY = "http://proxy.test:3128"


@pytest.mark.parametrize(
    ("command", "settings", "proxy"),
    [
        ("npm ci", {"~/.npmrc": f"\ufeffproxy=null\r\nhttps-proxy = {PROXY}\r\n"}, PROXY),
        ("pnpm i", {"$npm_config_proxy": PROXY, "~/.npmrc": "proxy=http://other.test"}, PROXY),
        ("yarn", {"~/.yarnrc": f'https-proxy "{PROXY}"'}, PROXY),
        ("yarn", {"~/.yarnrc.yml": f"httpsProxy: {PROXY}", "yarn.lock": "__metadata:"}, PROXY),
        ("pip install a", {"~/.config/pip/pip.conf": f"[global]\nproxy = {PROXY}"}, PROXY),
        ("cargo fetch", {"~/.cargo/config.toml": f'[http]\nproxy = "{PROXY}"'}, PROXY),
        ("npm ci", {".npmrc": f"https-proxy={PROXY}"}, None),
        ("go get a", {"$GOPROXY": PROXY}, None),
    ],
)
def test_a_proxy_comes_from_the_users_own_config(command, settings, proxy, configure, workspace):
    configure(settings)
    assert install_in(command, workspace, {}).proxies.get("https") == proxy


def test_a_registrys_name_is_given_as_the_manager_will_send_it(configure, workspace):
    configure({".npmrc": "registry=https://bücher.test"})
    assert install_in("npm ci", workspace, {}).hosts == ("xn--bcher-kva.test:443",)


def test_the_users_java_options_stay_beside_the_proxy():
    options = proxy_settings(3128, {"MAVEN_OPTS": "-Xmx1g"})["MAVEN_OPTS"].split()
    assert options[0] == "-Xmx1g" and "-Dhttps.proxyPort=3128" in options
