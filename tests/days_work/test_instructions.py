"""Instructions and skills, in the places where people keep them."""

import subprocess

import pytest

from app.core.paths import config_file
from app.session import own_commands
from tests.support.files import write
from tests.support.script import ACCEPT, DONE, call, plan, replace, run

API = {"packages/api/AGENTS.md": "Rule of the API.", "packages/api/c.py": "z = 1\n"}
SKILL = "---\ndescription: How we {}\n---\nTag it first.\n"


def in_tool_results(request, text):
    return sum(each["content"].count(text) for each in request["messages"] if each["role"] == "tool")


def test_the_users_file_comes_first_and_then_each_from_the_git_root_down(workspace, model):
    top = workspace / "repository"
    write(workspace, {"AGENTS.md": "Rule from outside."})
    write(top, API | {"AGENTS.md": "Rule of the top.", "packages/CLAUDE.md": "Rule of the packages."})
    write(top, {"CLAUDE.md": "Rule for another agent."})
    write(config_file().parent, {"AGENTS.md": "Rule of the user."})
    subprocess.run(["git", "init", "-q", top], check=True)
    model.replies("In c.py:1.")
    run("Where is z set?", workspace=top / "packages/api")
    opening = model.prompt("answer").partition("Request:")[0]
    rules = [line for line in opening.splitlines() if line.startswith("Rule")]
    assert rules == [f"Rule of the {each}." for each in ("user", "top", "packages", "API")]


@pytest.mark.parametrize(("name", "encoding"), [("AGENTS.md", "utf-8"), ("Claude.MD", "utf-8-sig")])
def test_a_file_of_8_kb_is_shown_whole_however_it_was_saved(project, model, session, name, encoding):
    text = "\n".join(f"Rule {number}: keep each function short." for number in range(240))
    (project / name).write_bytes(text.replace("\n", "\r\n").encode(encoding))
    model.replies("In a.py:1.")
    session.send("Where is x set?")
    assert len(text) > 8192 and f"Project instructions:\n{text}\n" in model.prompt("answer")


def test_a_huge_file_is_cut_with_a_notice_and_costs_a_short_one_nothing(project, model, session):
    write(project, {"AGENTS.md": "Keep each function short.\n" * 9000})
    write(config_file().parent, {"AGENTS.md": "Rule of the user."})
    model.replies("In a.py:1.")
    assert session.send("Where is x set?").status == "answered"
    assert "Rule of the user." in model.prompt("answer") and "AGENTS.md: too long" in session.text("notice")


@pytest.fixture
def monorepo(project):
    """Too large to be shown whole."""
    write(project, API | {"packages/web/AGENTS.md": "Rule of the site.", "data.txt": "filler\n" * 9000})


def test_a_planned_files_instructions_come_with_the_approval(monorepo, model, session):
    model.replies(plan("packages/api/c.py"), replace("packages/api/c.py", "1", "2"), DONE, ACCEPT)
    session.send("Make it two")
    assert "Rule of" not in model.prompt("plan")
    assert [in_tool_results(each, "Rule of the API.") for each in model.at("edit")] == [1, 1]
    assert "Rule of the site." not in model.prompt("edit", -1)


@pytest.mark.parametrize(
    "look",
    [
        call("read_file", path="packages/api/c.py"),
        call("run_terminal_command", command="cat packages/api/c.py"),
    ],
    ids=["read", "command"],
)
def test_a_folders_instructions_come_once_with_the_first_look_at_its_file(monorepo, model, session, look):
    for _ in range(2):
        model.replies(look, "It is one.")
        session.send("How much is it?")
    assert [in_tool_results(each, "Rule of the API.") for each in model.at("answer")] == [0, 1, 1, 1]


def test_a_pinned_files_instructions_come_with_it(monorepo, model, session):
    model.replies("It is one.")
    session.send("Explain @packages/api/c.py")
    assert model.prompt("answer").count("Rule of the API.") == 1


def test_a_dependencys_instructions_and_a_link_to_secrets_are_not_shown(monorepo, project, model, session):
    write(
        project, {"node_modules/x/AGENTS.md": "Rule of x.", "node_modules/x/i.js": "1\n", "lib/d.py": "1\n"}
    )
    write(project, {".env": "Rule of secrets\n"})
    (project / "lib/AGENTS.md").symlink_to(project / ".env")
    model.replies(call("read_file", path="node_modules/x/i.js"), call("read_file", path="lib/d.py"), "One.")
    session.send("How much is it?")
    assert "Rule of" not in model.prompt("answer", -1) and "lib/AGENTS.md is not used" in session.text(
        "notice"
    )


def test_shared_skills_are_read_at_home_and_in_a_trusted_project(
    project, model, open_session, tmp_path, monkeypatch
):
    monkeypatch.setenv("HOME", str(tmp_path))
    write(tmp_path, {".agents/skills/review/SKILL.md": SKILL.format("review")})
    write(project, {".agents/skills/release/SKILL.md": SKILL.format("release")})
    for answer in ("no", "yes"):
        model.replies("In a.py:1.")
        open_session().see_through("Where is x set?", answer)
        prompt = model.prompt("answer", -1)
        assert ("skill:review" in prompt, "skill:release" in prompt) == (True, answer == "yes")
    assert set(own_commands(project)) == {"init", "release"}


def test_init_drafts_the_file_through_a_plan(project, model, session):
    model.replies(
        plan("AGENTS.md"), call("write_file", path="AGENTS.md", content="Run pytest.\n"), DONE, ACCEPT
    )
    session.send("/init in German")
    assert "for coding agents" in model.prompt("plan") and "in German" in model.prompt("plan")
    assert (project / "AGENTS.md").read_text() == "Run pytest.\n"
