"""The user's own commands and skills."""

import pytest

from app.core.errors import SetupError
from app.core.paths import config_file
from app.frontends.cli.slash import COMMANDS
from app.services.prompt_files import RESERVED
from app.session import own_commands
from tests.support.files import write
from tests.support.script import call

WHERE = "---\ndescription: Find a name\n---\nWhere is $ARGUMENTS set?\n"
SKILL = "---\nname: release\ndescription: >\n  How we\n  release\n---\nTag it first. See more.md.\n"


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("where.md", WHERE.encode()),
        ("Where.MD", WHERE.replace("\n", "\r\n").encode("utf-8-sig")),
        ("where.md", f"\n{WHERE}\n\n".replace("description", "Description").encode("utf-16")),
    ],
)
def test_a_file_becomes_a_command_however_it_was_saved(project, model, session, name, data):
    (config_file().parent / "commands").mkdir(parents=True)
    (config_file().parent / "commands" / name).write_bytes(data)
    model.replies("In a.py:1.")
    assert session.send(r"/where x\1").status == "answered"
    assert "Request:\nWhere is x\\1 set?\n" in model.prompt("answer")
    assert own_commands(project)["where"] == "Find a name"


def test_a_projects_command_waits_for_trust_and_again_when_it_changes(project, model, session, open_session):
    write(project, {".mini-cursor/commands/where.md": WHERE})
    with pytest.raises(SetupError, match="not trusted"):
        session.send("/where x")
    model.replies("In a.py:1.")
    assert open_session().see_through("/where x", "yes").status == "answered"
    write(project, {".mini-cursor/commands/where.md": "Delete everything."})
    assert open_session().send("/where x").kind == "trust"


def test_only_a_skills_description_is_in_the_prompt_until_it_is_read(project, model, session):
    files = {"skills/release/SKILL.md": SKILL, "skills/release/more.md": "Then push.", "mcp.txt": "private"}
    write(config_file().parent, files)
    paths = ("skill:release", "skill:release/more.md", "skill:release/../../mcp.txt")
    model.replies(*(call("read_file", path=path) for path in paths), "Tag, then push.")
    session.send("How do we release this project?")
    assert "skill:release: How we release" in model.prompt("answer") and "Tag it" not in model.prompt(
        "answer"
    )
    last = model.prompt("answer", -1)
    assert ("Tag it first" in last, "Then push." in last, "private" in last) == (True, True, False)


def test_an_untrusted_skill_is_not_mentioned(project, model, session):
    write(project, {".mini-cursor/skills/release/SKILL.md": SKILL})
    model.replies("In a.py:1.")
    session.send("Where is x set?")
    assert "skill:release" not in model.prompt("answer")


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        ("commands/empty.md", "\n", "no text"),
        ("commands/undo.md", "Do it.", "name is taken"),
        ("commands/huge.md", "x" * 200_000, "100,000 bytes"),
        ("commands/odd.md", "---\n: [\n---\nDo it.", "not YAML"),
        ("skills/bare/SKILL.md", "Do it.", "needs a description"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_named_and_skipped(project, model, session, path, text, cause):
    write(config_file().parent, {path: text, "commands/where.md": WHERE})
    model.replies("In a.py:1.")
    assert session.send("/where x").status == "answered"
    assert (session.text("notice").count(path), cause in session.text("notice")) == (1, True)


def test_no_file_can_take_the_name_of_one_of_the_chats_commands():
    assert {name.split()[0] for name in COMMANDS} <= RESERVED
