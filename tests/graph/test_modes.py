"""`plan` stops at the plan, `ask` asks, and `auto` approves as `--yes` does."""

from typing import get_args

import pytest

from app.core.errors import SetupError
from app.schemas.task import Effect, Mode
from app.services.permissions import MODES
from app.session import Conversation, Session
from tests.support.script import DONE, call, plan, replace, route, run, shell
from tests.support.stages import at

SET_X = [plan("a.py"), replace("a.py", "1", "2"), DONE]


def test_the_table_has_a_stance_for_every_mode_and_effect():
    assert set(MODES) == set(get_args(Mode))
    assert all(set(row) == set(get_args(Effect)) for row in MODES.values())


@pytest.mark.parametrize(
    "proposal", [plan("a.py"), at("plan", replace("a.py", "1", "2"))], ids=["plan", "edit"]
)
def test_plan_mode_stops_at_the_plan_even_under_yes(untested, model, monkeypatch, proposal):
    monkeypatch.setenv("MINI_CURSOR_MODE", "plan")
    model.replies(route("editing"), proposal)
    ran = run("set x to 2")
    assert (ran.status, ran.result["approved"]) == ("answered", False)
    assert ran.result["current_plan"]["files_to_change"] == ["a.py"]
    assert (untested / "a.py").read_text() == "x = 1\n"


def test_auto_mode_asks_only_what_yes_would_not_grant(untested, model, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_MODE", "Auto")
    model.replies(*SET_X[:2], shell("touch made"), shell("rm b.py"), DONE)
    ran = run("set x to 2", "no")
    assert (ran.kinds, ran.result["changed_files"]) == (["command"], ["a.py", "made"])


def test_a_plan_is_carried_out_after_a_switch_of_mode(untested, model):
    session = Session(Conversation.new(untested), lambda event: None, flags={"mode": "plan"})
    model.replies(plan("a.py", objective="Double x."), *SET_X)
    assert session.send("set x to 2").changed_files == []
    session.switch_mode("auto")
    assert session.send("go ahead").changed_files == ["a.py"]
    assert "Double x." in str(model.at("plan")[-1]["messages"])


def test_a_switch_to_ask_takes_yes_back(untested, model):
    session = Session(Conversation.new(untested), lambda event: None, yes=True)
    assert session.mode == "auto"
    session.switch_mode("ask")
    model.replies(*SET_X)
    assert (session.mode, session.send("set x to 2").kind) == ("ask", "plan")


def test_an_unknown_mode_is_refused_with_the_known_ones(untested):
    session = Session(Conversation.new(untested), lambda event: None)
    with pytest.raises(SetupError, match=r"plan.*ask.*auto"):
        session.switch_mode("fast")
    assert session.mode == "ask"


def test_work_from_before_a_switch_to_plan_mode_is_still_judged(untested, model):
    session = Session(Conversation.new(untested), lambda event: None, yes=True)

    def further_plan(request):
        session.switch_mode("plan")
        return call("propose_plan", **plan("b.py"))

    model.replies(*SET_X[:2], further_plan, DONE)
    done = session.send("set x to 2")
    assert (done.status, done.changed_files) == ("unchecked", ["a.py"])
