"""schemathesis, against the server's own OpenAPI description."""

import shutil
import subprocess
import sys

import pytest

from app.core import config
from app.core.paths import config_file
from app.session import Session
from app.tools import mcp_servers
from tests.web.support import EDIT, TOKEN

pytestmark = pytest.mark.slow
CHECKS = "not_a_server_error,status_code_conformance,response_schema_conformance"


@pytest.fixture(autouse=True)
def nothing_stays_saved(monkeypatch):
    """Saving is real, but no later request may start a generated command or reach a generated address."""

    def forgetting(save):
        def wrapped(*arguments):
            try:
                return save(*arguments)
            finally:
                shutil.rmtree(config_file().parent, ignore_errors=True)

        return wrapped

    monkeypatch.setattr(config, "settings_if_saved", lambda root, flags, values: config.load_settings(root))
    monkeypatch.setattr(Session, "run_command", Session.show_output)
    monkeypatch.setattr(config, "save_settings", forgetting(config.save_settings))
    monkeypatch.setattr(mcp_servers, "add_server", forgetting(mcp_servers.add_server))
    monkeypatch.setattr(mcp_servers, "change_server", forgetting(mcp_servers.change_server))
    monkeypatch.setattr(mcp_servers, "save_server", forgetting(mcp_servers.save_server))


def test_schemathesis_finds_no_server_error(server, model, tmp_path):
    pytest.importorskip("schemathesis")
    model.replies(*EDIT)
    stream = server.chat("set x to 2")
    server.answer(stream.until("approval"), "yes")
    stream.rest()
    # With no model, a generated task ends before it could plan or run anything.
    model.models.clear()
    real = f'[parameters]\n"path.conversation_id" = "{stream.conversation}"\n'
    real += f'"path.run_id" = "{stream.events[0]["run_id"]}"\n'
    for settings, paths in (("", "."), (real, "^/conversations/")):
        (tmp_path / "schemathesis.toml").write_text(settings)
        command = [sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()", "run"]
        command += [f"{server.url}/openapi.json", "-H", f"Authorization: Bearer {TOKEN}", "--workers=1"]
        command += [
            f"--checks={CHECKS}",
            "--phases=examples,coverage,fuzzing",
            "--seed=1",
            "--max-examples=20",
        ]
        command += [f"--include-path-regex={paths}", "--suppress-health-check=all", "--no-color"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        print(result.stdout[-6000:], result.stderr[-2000:])
        assert result.returncode == 0
