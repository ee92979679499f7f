"""An approved install, from the plan to the verdict."""

import json
import shutil

import pytest

from app.frontends.reverting import lines_for
from app.project.workspace import redo, undo
from tests.support.commands import git
from tests.support.files import write
from tests.support.registries import Registry, new_user
from tests.support.sandboxes import use_sandbox
from tests.support.script import ACCEPT, DONE, plan, replace, run, shell
from tests.support.sites import get

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")]

PACKAGE = {"name": "app", "version": "1.0.0", "scripts": {"test": "node --test"}}
TEST = 'require("node:test")("answer", () => require("node:assert").equal(require("./app.js"), 42));\n'
UPGRADE = "npm install first@2"


@pytest.fixture
def registry(project, tmp_path_factory, monkeypatch):
    use_sandbox("bubblewrap", monkeypatch)
    new_user(tmp_path_factory.mktemp("user") / "home", monkeypatch)
    with Registry() as registry:
        registry.add_npm("first", "2.0.0", "exports.answer = 42")
        files = {"package.json": json.dumps(PACKAGE), ".gitignore": "node_modules\n", "app.test.js": TEST}
        files |= {"app.js": 'module.exports = require("first");\n', ".npmrc": f"registry={registry.url}\n"}
        write(project, files | {"node_modules/first/index.js": "module.exports = 42"})
        yield registry


@pytest.mark.parametrize("answers", [(), ("yes",)])
def test_an_upgrade_reaches_its_registry_and_lands(project, model, registry, answers):
    mend = replace("app.js", '"first")', '"first").answer')
    model.replies(plan("package.json", "app.js", commands=[UPGRADE]), shell(UPGRADE), mend, DONE, ACCEPT)
    ran = run("Upgrade first", *answers, task_type="editing")
    assert ran.status == "passed", ran.done["summary"]
    assert json.loads((project / "package.json").read_text())["dependencies"] == {"first": "^2.0.0"}
    port = registry.host.rpartition(":")[2]
    for question in ran.questions:
        assert f"Installing uses the network, and reaches only: localhost:{port}." in question["summary"]


def test_undo_and_redo_say_that_the_installed_packages_stay(project, model, registry):
    model.replies(plan(commands=[UPGRADE]), shell(UPGRADE), DONE)
    run("Upgrade first", task_type="editing")
    for move in (undo, redo):
        assert "run `npm install`" in lines_for(move(project), move.__name__, partial="")[-1]


@pytest.mark.parametrize("is_planned", [True, False])
def test_an_upgrade_that_breaks_a_test_fails_and_says_that_the_packages_stay(model, registry, is_planned):
    edit = replace("package.json", "1.0.0", "1.0.1")
    start = [plan("package.json", commands=[UPGRADE]), edit] if is_planned else [plan("package.json")]
    model.replies(*start, shell(UPGRADE), *[DONE] * 4)
    ran = run("Upgrade first", task_type="editing")
    assert ran.status == "failed"
    assert "The change breaks" in ran.done["summary"]
    assert "run `npm install`" in ran.done["summary"]


def test_the_command_after_an_install_does_not_reach_the_registry(model, registry):
    peek = get(registry.host)
    model.replies(plan(commands=[UPGRADE, peek]), shell(UPGRADE), shell(peek), DONE)
    run("Upgrade first", task_type="editing")
    assert registry.requests and "/" not in registry.requests


@pytest.mark.parametrize("ignored", ["", ".npmrc"])
@pytest.mark.parametrize("writer", ["echo registry={} > .npmrc", "echo registry={} > x && mv x .npmrc"])
def test_a_registry_that_the_model_configures_is_not_reached(project, model, registry, writer, ignored):
    write(project, {".gitignore": f"node_modules\n{ignored}\n"})
    with Registry() as other:
        commands = [writer.format(other.url), UPGRADE]
        model.replies(
            plan(".npmrc", commands=commands), *map(shell, commands), DONE, ACCEPT, DONE, DONE, DONE
        )
        ran = run("Upgrade first, and see to @.npmrc", task_type="editing")
    assert other.requests == []
    assert f"blocked localhost:{other.host.rpartition(':')[2]}" in ran.text("tool_result")


def test_an_install_in_one_package_writes_the_monorepos_lock_file(project, model, registry):
    top = {"package.json": '{"workspaces": ["packages/*"]}', "packages/app/package.json": '{"name": "app"}'}
    write(project, top)
    git(project, "init", "-q")
    outside = "touch ../../beside"
    model.replies(
        plan("package.json", commands=[UPGRADE, outside]), shell(UPGRADE), shell(outside), DONE, ACCEPT
    )
    run("Add first", task_type="editing", workspace=project / "packages/app")
    assert "node_modules/first" in (project / "package-lock.json").read_text()
    assert not (project / "beside").exists()
