"""A fix lands in a project that runs its tests in a way of its own."""

import json
import shutil

import pytest

from tests.support.files import write
from tests.support.script import ACCEPT, DONE, plan, replace

pytestmark = pytest.mark.slow

TESTS = """const { test } = require("node:test"), assert = require("assert"), { add } = require("./sum.js");
test("adds", () => assert.equal(process.env.NODE_ENV === "test" && add(2, 3), 5));
test("is broken", () => assert.fail("as it always was"));
"""


def fix(model, session, path):
    model.replies(plan(path), replace(path, "a - b", "a + b"), DONE, ACCEPT)
    return session.send("make add add")


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
@pytest.mark.parametrize(
    "script",
    [
        "NODE_ENV=test node --test",
        "cross-env NODE_ENV=test node --test",
        "pnpm lint && NODE_ENV=test node --test",
    ],
)
def test_an_old_failure_behind_a_prefix_or_a_chain_does_not_cost_the_fix(project, model, session, script):
    package = json.dumps({"scripts": {"test": script, "lint": "node --check sum.js"}})
    write(
        project, {"package.json": package, "sum.js": "exports.add = (a, b) => a - b;\n", "a.test.js": TESTS}
    )
    assert fix(model, session, "sum.js").status == "passed"
    assert "a + b" in (project / "sum.js").read_text()


def test_code_that_reads_an_exported_secret_on_import_is_checked_with_it(
    project, model, session, monkeypatch
):
    monkeypatch.setenv("APP_SECRET_KEY", "-".join(["made", "up", "4815162342"]))
    source = "import os\nKEY = os.environ['APP_SECRET_KEY']\ndef add(a, b):\n    return a - b\n"
    write(
        project,
        {"sums.py": source, "test_sums.py": "import sums\ndef test_add(): assert sums.add(2, 3) == 5\n"},
    )
    assert fix(model, session, "sums.py").status == "passed"
