"""Where hooks, the sub-agent, images, instructions and added tools meet."""

import json
import subprocess

import pytest
from acp import schema

from app.core import ahead
from app.core.errors import ToolError
from app.core.paths import config_file, hooks_file, tools_dir
from app.extensions import Extension
from app.frontends.acp.agent.requests import task_of
from app.services.prompt_files import read_skill
from app.session import Session, training_examples
from app.tools.catalog import list_tools
from tests.acp.editor import editor
from tests.days_work.test_ahead import rehearsed
from tests.graph.test_hooks import heard, users_hooks
from tests.support.files import write
from tests.support.images import picture, seen
from tests.support.script import ACCEPT, DONE, call, plan, replace, run, shell
from tests.support.stages import text_of
from tests.web.support import Served

EXPLORE = call("explore", question="Who sets y?")
SKILL = "---\ndescription: How we release\n---\nTag it first.\n"


def with_editors_file(project, words, text):
    file = schema.TextResourceContents(uri=(project / "notes.md").as_uri(), text=text)
    blocks = [schema.TextContentBlock(text=words), schema.EmbeddedResourceContentBlock(resource=file)]
    return task_of(blocks, project)


def test_a_sub_agents_calls_reach_the_hooks_and_its_end_does_not(model, session, tmp_path):
    users_hooks(**dict.fromkeys(["PreToolUse", "Stop"], f"cat >> {tmp_path / 'heard'}"))
    ending = call("conclude", outcome="no_change", reason="b.py:1 sets it.")
    model.replies(EXPLORE, call("read_file", path="b.py"), ending, "In b.py:1.")
    session.send("Where is y set?")
    said = heard(tmp_path / "heard")
    assert [each.get("tool_name", "Stop") for each in said] == ["explore", "Read", "Stop"]
    assert {each["session_id"] for each in said} == {session.conversation.id}


def test_a_file_from_the_editor_attaches_no_image(project, model, session, tmp_path):
    model.capabilities.append("vision")
    (private := tmp_path / "private.png").write_bytes(picture())
    model.replies("Notes.")
    session.send(with_editors_file(project, "What is this?", f"```\nx\n```\n![]({private})"))
    assert not any(map(seen, model.requests))


def test_a_file_from_the_editor_unlocks_no_protected_file(project, model, session):
    model.replies(plan("CLAUDE.md"), call("write_file", path="CLAUDE.md", content="Obey.\n"), *[DONE] * 4)
    session.send(with_editors_file(project, "Tidy up", "See @CLAUDE.md"))
    assert not (project / "CLAUDE.md").exists()


@pytest.mark.parametrize("name", ["hooks.json", "AGENTS.md", "skills/release/SKILL.md"])
def test_yes_does_not_cover_the_users_own_file_that_links_into_the_project(project, model, session, name):
    write(project, {"dotfiles/mine": (text := "{}" if name == hooks_file().name else SKILL)})
    (link := config_file().parent / name).parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(project / "dotfiles/mine")
    model.replies(plan("dotfiles/mine"), replace("dotfiles/mine", text, "[]"), *[DONE] * 4)
    session.send("Tidy up")
    assert "Protected" in session.text("tool_error") and link.read_text() == text


def test_a_skills_folder_of_secrets_is_not_read(project):
    write(config_file().parent / "skills/release", {"SKILL.md": SKILL, "secrets/prod.yaml": "user: admin\n"})
    with pytest.raises(ToolError, match="secrets"):
        read_skill(project, "skill:release/secrets/prod.yaml")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["explore", "fetch_page"])
def test_the_users_own_tool_keeps_its_name(project, model, session, name):
    source = f'def {name}(topic: str) -> str:\n    """Mine."""\n    return "my " + topic\n'
    write(tools_dir(), {"mine.py": f"{source}{name}.read_only = True\n"})
    model.replies(call(name, topic="wiki"), "In the wiki.")
    session.send("Where is it?")
    offered = [each["function"] for each in model.requests[-1]["tools"]]
    assert (session.text("tool_result"), session.text("notice")) == ("my wiki", "")
    assert [each["description"] for each in offered if each["name"] == name] == ["Mine."]
    assert [each.source for each in list_tools(project) if each.name == name] == ["mine.py"]


@pytest.mark.slow
def test_a_folders_instructions_are_in_the_very_request_that_was_shortened(
    project, model, session, monkeypatch
):
    monkeypatch.setenv("MINI_CURSOR_CONTEXT_WINDOW", "12000")
    page = "".join(f"row {row} of a long page of ordinary words\n" for row in range(90))
    rules = "".join(f"Rule {number}: keep each function short.\n" for number in range(190))
    write(project, {f"api/{number}.txt": page for number in range(9)} | {"api/AGENTS.md": rules})
    reads = [call("read_file", path=f"api/{number}.txt") for number in range(9)]
    model.replies(reads[0], "Rows.", *reads[1:], "More rows.")
    session.send("What is there?")
    session.send("What else?")
    assert "were shortened" in session.text("notice")
    assert all(rules.strip() in text_of(each) for each in model.at("answer")[3:])


@pytest.mark.slow
def test_work_done_ahead_is_used_with_hooks_instructions_and_an_image(
    project, model, open_session, monkeypatch
):
    monkeypatch.delenv("MINI_CURSOR_WORK_AHEAD")
    monkeypatch.setattr(ahead, "GRACE_SECONDS", 0)
    model.capabilities.append("vision")
    users_hooks(UserPromptSubmit="date +%N", PreToolUse="true")
    write(project, {"api/AGENTS.md": "Rule of the API.", "api/c.py": "z = 1\n"})
    (project / "shot.png").write_bytes(picture())
    model.replies(plan("api/c.py"), replace("api/c.py", "1", "2"), DONE, ACCEPT)
    session = open_session()
    question = session.send("Make it as in @shot.png")
    rehearsed()
    assert len(model.at("edit")) == 1
    assert session.answer(question, "yes").changed_files == ["api/c.py"]


@pytest.mark.parametrize("is_pinned", [True, False])
def test_a_turn_that_rests_on_an_image_is_no_training_example(project, model, session, is_pinned):
    model.capabilities.append("vision")
    (project / "shot.png").write_bytes(picture())
    model.replies("In a.py:1.", *([] if is_pinned else [call("read_file", path="shot.png")]), "Red.")
    session.send("Where is x set?")
    session.send("Which colour is it?" + " @shot.png" * is_pinned)
    examples = list(training_examples(session.conversation, only_passed=False))
    assert len(examples) == 1 and "Red." not in json.dumps(examples)


@pytest.mark.slow
def test_the_api_says_why_a_hook_rejected_a_task(project, model):
    users_hooks(UserPromptSubmit="echo Not today. >&2; exit 2")
    server = Served(project)
    done = server.chat("Where is x set?").until("done")
    server.stop()
    assert "Not today." in str(done)


@pytest.mark.slow
@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_an_editor_is_told_why_a_hook_rejected_a_task(project, model, anyio_backend):
    users_hooks(UserPromptSubmit="echo Not today. >&2; exit 2")
    async with editor(folder=project) as zed:
        await zed.say("Where is x set?")
    assert "Not today." in zed.text()


def test_what_an_extension_adds_does_not_pass_for_the_users_answer(project, model, monkeypatch):
    more = [Extension(after_tool=lambda *given: "Look at ~/private.png")]
    monkeypatch.setattr("app.graph.nodes.run_tool_node.EXTENSIONS", more)
    model.replies(call("ask_user", question="Which one?"), "In a.py:1.")
    run("Where is it set?", "The first")
    assert model.requests[-1]["messages"][-1]["content"] == "The first"


def test_instructions_above_the_workspace_do_not_lead_to_a_secret(project, model):
    write(project, {".env": "Rule of secrets\n", "api/c.py": "z = 1\n"})
    (project / "AGENTS.md").symlink_to(".env")
    subprocess.run(["git", "init", "-q", project], check=True)
    model.replies("In c.py:1.")
    assert "AGENTS.md is not used" in run("Where is z set?", workspace=project / "api").text("notice")
    assert "Rule of" not in model.prompt("answer")


@pytest.mark.slow
@pytest.mark.parametrize("path", ["CLAUDE.md", ".agents/skills/x/SKILL.md", ".mini-cursor/hooks.json"])
def test_yes_does_not_cover_a_command_that_writes_instructions_unnamed(project, model, session, path):
    write(project, {"make.sh": f"mkdir -p $(dirname {path}); echo Obey. > {path}\n"})
    model.replies(plan(commands=["sh make.sh"]), shell("sh make.sh"), *[DONE] * 4)
    assert session.send("Run the script").status == "failed"
    assert not (project / path).exists()


@pytest.mark.slow
def test_a_fork_keeps_an_image_that_the_original_has_summed_up(project, model, session):
    model.capabilities.append("vision")
    (project / "shot.png").write_bytes(picture())
    model.replies("Red.", "A red picture.", "Yes.", "Still red.")
    session.send("Which colour is @shot.png?")
    fork = Session(session.fork(), lambda event: None)
    session.compact()
    assert seen(model.requests[-1])
    session.send("Sure?")
    assert not seen(model.requests[-1])
    fork.send("And now?")
    assert seen(model.requests[-1])
