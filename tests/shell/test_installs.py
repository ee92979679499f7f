"""The real package managers, in the sandbox, against a registry on loopback."""

import json
import shutil
import subprocess
import sys

import pytest

from app.project.shell.environment import private_cache
from app.project.shell.installs import install_in
from app.project.shell.network import Access
from tests.support.files import write
from tests.support.project import run_command
from tests.support.registries import Registry, new_user
from tests.support.sandboxes import use_sandbox
from tests.support.sites import resolving

pytestmark = pytest.mark.slow
PACKAGE = {"package.json": '{"name": "app", "version": "1.0.0"}', ".npmrc": "registry=URL\n"}
PYPROJECT = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = []\n'
NODE, PYTHON = """node -p 'require("first")'""", "python -c 'import first; print(first.ANSWER)'"
POM = """<project><modelVersion>4.0.0</modelVersion><artifactId>app</artifactId><packaging>pom</packaging>
<parent><groupId>test</groupId><artifactId>{}</artifactId><version>1</version></parent><name>42</name>
<repositories><repository><id>central</id><url>URL</url></repository></repositories></project>"""
PROJECTS = {
    "npm": (PACKAGE, "npm install first", NODE),
    "pnpm": (PACKAGE, "pnpm add first", NODE),
    "bun": (PACKAGE, "bun add first", NODE),
    "yarn": (
        {**PACKAGE, ".yarnrc.yml": "npmRegistryServer: URL\nunsafeHttpWhitelist: [127.0.0.1]\n"},
        "yarn add first",
        f"yarn {NODE}",
    ),
    "pip": ({"requirements.txt": "-i URL/simple\nfirst\n"}, "pip install -r requirements.txt", PYTHON),
    "uv": (
        {"pyproject.toml": f'{PYPROJECT}[[tool.uv.index]]\nurl = "URL/simple"\ndefault = true\n'},
        "uv add first",
        f"uv run {PYTHON}",
    ),
    "poetry": (
        {"pyproject.toml": f'{PYPROJECT}[[tool.poetry.source]]\nname = "ours"\nurl = "URL/simple"\n'},
        "poetry add first",
        f"poetry run {PYTHON}",
    ),
    "cargo": (
        {
            "Cargo.toml": '[package]\nname = "app"\nedition = "2021"\n[dependencies]\nfirst = "1"\n',
            "src/main.rs": 'fn main() { println!("{}", first::ANSWER) }',
            ".cargo/config.toml": '[source]\ncrates-io.replace-with = "a"\na.registry = "sparse+URL/index/"',
        },
        "cargo fetch",
        "cargo run -q",
    ),
    "go": (
        {"go.mod": "module app\ngo 1.19\n", "a.go": 'package app\nimport _ "example.test/first"\n'},
        "go get example.test/first",
        "go doc example.test/first.Answer",
    ),
    "mvn": ({"pom.xml": POM.format("first")}, "mvn -B validate", "mvn -B -o validate"),
}


@pytest.fixture
def user(tmp_path, monkeypatch):
    return new_user(tmp_path / "user", monkeypatch)


@pytest.fixture
def registry(user, monkeypatch):
    with Registry() as registry:
        for add in (registry.add_npm, registry.add_wheel, registry.add_crate, registry.add_go_module):
            add("first")
            add("second")
        registry.add_pom("first")
        registry.add_pom("second")
        quiet = {"GOSUMDB": "off", "YARN_ENABLE_TELEMETRY": "0", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
        for name, value in {"GOPROXY": registry.url, "GOFLAGS": "-modcacherw", **quiet}.items():
            monkeypatch.setenv(name, value)
        yield registry


def begin(manager, root, registry):
    if not shutil.which(manager):
        pytest.skip(f"needs {manager}")
    files, install, use = PROJECTS[manager]
    write(root, {name: text.replace("URL", registry.url) for name, text in files.items()})
    if manager == "pip":
        subprocess.run([sys.executable, "-m", "venv", root / ".venv"], check=True)
    return install, use


def give_a_name(registry, user, monkeypatch):
    """A named host is reached through the sandbox's proxy. The registry also plays the user's proxy."""
    monkeypatch.setenv("http_proxy", registry.url)
    registry.url = "http://registry.test"
    registry.add_crate("first")
    monkeypatch.setenv("GOPROXY", registry.url)
    mirror = f"<mirror><id>ours</id><mirrorOf>*</mirrorOf><url>{registry.url}</url></mirror>"
    write(user, {".m2/settings.xml": f"<settings><mirrors>{mirror}</mirrors></settings>"})


def installed(command, root):
    install = install_in(command, root, {})
    result = run_command(command, root, timeout=60, access=Access(hosts=install.hosts), install=install)
    assert result.sandboxed and result.exit_code == 0, result.output
    return result.output


def offline(command, root):
    result = run_command(command, root, timeout=60)
    assert result.exit_code == 0, result.output
    return result.output


def as_the_user(command, root):
    result = run_command(command, root, timeout=60, sandbox=False)
    assert result.exit_code == 0, result.output
    return result.output


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("manager", PROJECTS)
def test_a_first_install_serves_later_commands_and_the_user(manager, workspace, registry, user, monkeypatch):
    use_sandbox("bubblewrap", monkeypatch)
    if manager in ("cargo", "go", "mvn"):
        give_a_name(registry, user, monkeypatch)
    install, use = begin(manager, workspace, registry)
    before = contents(user)
    installed(install, workspace)
    registry.requests.clear()
    assert "42" in offline(use, workspace)
    assert not registry.requests and contents(user) == before
    if manager not in ("cargo", "go", "mvn"):
        assert "42" in as_the_user(use, workspace)


@pytest.mark.parametrize("is_exempt", [False, True])
def test_a_proxy_in_the_users_npmrc_is_used(is_exempt, workspace, registry, user, monkeypatch):
    use_sandbox("bubblewrap", monkeypatch)
    with Registry() as unused:
        proxy = f"proxy={unused.url}\nnoproxy=registry.test" if is_exempt else f"proxy={registry.url}"
        write(user, {".npmrc": proxy})
        resolving(monkeypatch, **{"registry": "127.0.0.1"} if is_exempt else {})
        registry.url = registry.url.replace("127.0.0.1", "registry.test")
        registry.add_npm("first")
        installed(begin("npm", workspace, registry)[0], workspace)
    assert (workspace / "node_modules/first").is_dir() and not unused.requests


@pytest.mark.parametrize("manager", ["cargo", "go", "mvn"])
def test_the_users_downloads_stay_usable_and_unchanged(manager, workspace, registry, user, monkeypatch):
    use_sandbox("landlock", monkeypatch)
    install, use = begin(manager, workspace, registry)
    as_the_user(install, workspace)
    before, project = contents(user), contents(workspace)
    registry.files = {path: data for path, data in registry.files.items() if "first" not in path}
    for path, data in project.items():
        path.write_bytes(b"" if path.suffix in (".lock", ".sum") else data.replace(b"first", b"second"))
    installed(install.replace("first", "second"), workspace)
    for path, data in project.items():
        path.write_bytes(data)
    assert "42" in offline(use, workspace)
    assert contents(user) == before


def test_what_the_user_has_cleaned_away_is_downloaded_again(workspace, registry, user, monkeypatch):
    use_sandbox("landlock", monkeypatch)
    install, use = begin("cargo", workspace, registry)
    as_the_user(install, workspace)
    installed(install, workspace)
    for cargo_home in (user / ".cargo", private_cache(workspace) / "stores/cargo"):
        shutil.rmtree(cargo_home / "registry/src")
    shutil.rmtree(user / ".cargo/registry/cache")
    installed(install, workspace)
    assert "42" in offline(use, workspace)


def test_pnpm_takes_turns_with_the_user(workspace, registry, monkeypatch):
    use_sandbox("landlock", monkeypatch)
    install, use = begin("pnpm", workspace, registry)
    installed(install, workspace)
    as_the_user("pnpm add second", workspace)
    installed("pnpm remove second", workspace)
    as_the_user("pnpm add second", workspace)
    assert "42" in as_the_user(use, workspace)
    assert not (workspace / ".pnpm-store").exists()


def test_an_install_sends_the_login_and_its_script_stays_confined(workspace, registry, user, monkeypatch):
    use_sandbox("bubblewrap", monkeypatch)
    token = "k7" + "Qw9" * 6
    monkeypatch.setenv("NPM_TOKEN", token)
    write(user, {".npmrc": f"//{registry.host}/:_authToken=${{NPM_TOKEN}}\n"})
    install, _ = begin("npm", workspace, registry)
    with Registry() as other:
        script = f"""touch ran ~/planted; node -e 'fetch("{other.url}").catch(() => 0)'"""
        write(workspace, {"package.json": json.dumps({"scripts": {"postinstall": script}})})
        installed(f"{install} && npm install", workspace)
    assert registry.logins == {f"Bearer {token}"} and (workspace / "ran").exists()
    assert not other.requests and not (user / "planted").exists()


def test_a_script_that_installs_reaches_no_registry(workspace, registry, monkeypatch):
    use_sandbox("bubblewrap", monkeypatch)
    install, _ = begin("npm", workspace, registry)
    write(workspace, {"package.json": json.dumps({"scripts": {"test": install}})})
    assert install_in("npm test", workspace, {}) is None
    assert run_command("npm test", workspace, timeout=60).exit_code != 0
    assert not registry.requests


def test_a_store_that_was_turned_into_a_link_is_not_filled(workspace, user, tmp_path, monkeypatch):
    use_sandbox("bubblewrap", monkeypatch)
    write(user, {".cargo/registry/index/a/config.json": "{}"})
    store = private_cache(workspace) / "stores/cargo"
    store.mkdir(parents=True)
    (tmp_path / "outside").mkdir()
    (store / "registry").symlink_to(tmp_path / "outside")
    offline("true", workspace)
    assert not list((tmp_path / "outside").iterdir())
