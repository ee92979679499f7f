"""How the page shows replies, diffs and the project's files."""

import pytest

from app.frontends.web.highlighting import highlighted_pieces
from app.frontends.web.markup import to_html
from app.project.workspace import Workspace
from app.services.citations import footnote
from tests.support.files import write
from tests.support.script import ACCEPT, DONE, call, plan, replace, shell
from tests.web.browsing import approve, ask, button, copied, expect

pytestmark = pytest.mark.slow
LONG = "".join(f"value_{number} = {number}\n" for number in range(1, 1001))


def test_links_and_sources_open_what_they_name(page, model, project):
    write(project, {"pkg/config.py": LONG})
    reply = (
        "See [config](pkg/config.py), `pkg/config.py:700-702` and https://example.com/a, on db.local:5432."
    )
    model.replies(reply)
    ask(page, "Where is value_700 set?")
    expect(page.locator(".markdown a")).to_have_text(
        ["config", "pkg/config.py:700-702", "https://example.com/a"]
    )
    expect(page.locator(".markdown")).not_to_contain_text("Not found")
    page.get_by_role("link", name="700-702").press("Enter")
    expect(page.locator("#viewer .cited .number")).to_have_text(["700", "701", "702"])
    expect(page.locator("#viewer .cited").first).to_be_in_viewport()
    expect(page.locator("#viewer .cited .mi").first).to_have_text("700")
    button(page, "Earlier").click()
    expect(page.locator("#viewer .number").first).to_have_text("1")
    page.keyboard.press("Escape")
    expect(page.get_by_role("link", name="700-702")).to_be_focused()


def test_a_reply_cut_inside_code_keeps_its_sources_apart_and_the_code_can_be_copied(page, model):
    model.replies(call("read_file", path="a.py"), "It is in a.py:\n\n```python\nif x:\n    pass")
    ask(page, "What is x in a.py?")
    expect(page.locator(".markdown p").last).to_contain_text("Sources: a.py:1")
    assert copied(page, page.locator(".markdown .block")) == "if x:\n    pass\n"


def test_a_diff_shows_long_names_moves_and_binary_files_with_highlighting(page, model, project):
    long = "a_very_long_folder_name/" * 4 + "and_the_name_itself.py"
    write(project, {long: "def one():\n    return 1\n", "notes.txt": "a\nb\nc\nd\n", "old.txt": "same\n"})
    (project / "logo.png").write_bytes(b"\x89PNG\0\0\1")
    moves = [call("move_file", path=f"{name}.txt", new_path=f"docs/{name}.txt") for name in ("notes", "old")]
    files = [long, "notes.txt", "docs/notes.txt", "old.txt", "docs/old.txt", "logo.png"]
    edits = [
        replace(long, "1", "2"),
        *moves,
        replace("docs/notes.txt", "d\n", "e\n"),
        shell("cp logo.png x.png"),
    ]
    model.replies(plan(*files), *edits, call("delete_file", path="logo.png"), DONE, ACCEPT)
    model.usual["edit"] = DONE
    page.set_viewport_size({"width": 360, "height": 700})
    approve(page, "tidy up the files")
    page.locator(".card", has_text="cp logo").get_by_role("button", name="Approve", exact=True).click()
    expect(button(page, "Undo")).to_be_visible()
    card = lambda words: page.locator(".receipt .diff", has_text=words)  # noqa: E731
    expect(card("old.txt → docs/old.txt")).to_contain_text("Its text is the same.")
    expect(card("notes.txt → docs/notes.txt").locator(".removed, .added")).to_have_text(["4-d", "4+e"])
    expect(card("deleted binary").locator(".path")).to_have_text("logo.png")
    expect(card("new binary").locator(".path")).to_have_text("x.png")
    assert card(long).locator(".path").evaluate("name => name.scrollWidth <= name.clientWidth")
    assert "+    return 2\n" in copied(page, card(long))
    expect(card(long).locator(".added .k")).to_have_text("return")
    assert page.evaluate("[document.body, scroller].every((each) => each.scrollWidth <= 360)")


@pytest.mark.parametrize(
    ("text", "linked"),
    [
        ("[it](./a.py#L1-L3)", 'data-path="a.py" data-start="1" data-end="3">it<'),
        ("[it](my%20notes.md)", 'data-path="my notes.md">it<'),
        ("(see a.py:1:5).", 'data-start="1">a.py:1:5</a>).'),
        ("in app/(shop)/[id]/page.tsx:2", 'data-path="app/(shop)/[id]/page.tsx" data-start="2"'),
        ("`Makefile`", 'data-path="Makefile"><code>Makefile</code></a>'),
        ("<https://example.com/a.py>", 'href="https://example.com/a.py"'),
    ],
)
def test_a_file_is_linked_however_it_is_named(project, text, linked):
    write(project, dict.fromkeys(("my notes.md", "app/(shop)/[id]/page.tsx", "Makefile"), "x\n"))
    assert linked in to_html(text, project).replace(' rel="noopener noreferrer"', "")


@pytest.mark.parametrize("text", ["setup.py", "[it](gone.py)", "[it](../other/a.py)", "[it](//example.com)"])
def test_what_is_no_file_of_the_project_is_no_link(project, other, text):
    assert "<a" not in to_html(text, project)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("It is on redis.internal:6379 and example.org:443.", ""),
        ("See gone.py:3.", "\n\nNot found in this project: gone.py:3"),
        ("See docs/gone.rst:3.", "\n\nNot found in this project: docs/gone.rst:3"),
        ("gone.py:3\n```\nwhole\n```", "\n\nNot found in this project: gone.py:3"),
    ],
)
def test_the_footnote_names_only_files(project, answer, expected):
    assert footnote(Workspace(project), answer, []) == expected


@pytest.mark.parametrize("path", ["a.py", "a.unknown", "Makefile", "a.html"])
def test_highlighting_keeps_every_character_in_its_line(path):
    lines = ["", "\tx = '''a\r", "b''' # é <i>", ""]
    [found] = highlighted_pieces(path, ["\n".join(lines)])
    assert ["".join(text for _, text in line) for line in found] == lines


def test_the_viewer_reads_no_secret_and_nothing_outside_the_folder(server, project, other):
    write(project, {".env": "KEY=hush\n"})
    (project / "link.txt").symlink_to(".env")
    for path in (".env", "link.txt", "../other/a.py", "gone.py", "."):
        response = server.get("/file", params={"path": path})
        assert response.is_client_error and "hush" not in response.text, path
