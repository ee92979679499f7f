"""How long a command may run when the model names no timeout."""

import pytest

from tests.support.script import DONE, plan, run, shell

pytestmark = pytest.mark.slow


def test_a_plans_command_gets_the_checks_timeout_and_any_other_the_short_one(workspace, model, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_COMMAND_TIMEOUT", "0.2")
    planned, other = "sleep 1 && touch migrated", "sleep 30 && touch other"
    model.replies(plan(commands=[planned]), shell(other), shell(planned), DONE)
    model.fallback = lambda request: DONE
    run("Run the migration", task_type="editing")
    assert (workspace / "migrated").exists()
    assert "timed out after 0.2 s" in model.prompt("edit", -1)
