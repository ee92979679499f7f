"""Images that the user names, or that a tool returns."""

import shlex

import pytest
from PIL import Image, ImageGrab

from app.core import images
from app.core.errors import MiniCursorError
from app.core.llm import model_profile
from app.core.paths import config_file, state_dir
from app.core.settings import Settings
from app.history.conversation import Conversation
from app.session import Session
from app.tools.mcp_servers import close_servers, save_server
from tests.support.files import write
from tests.support.images import as_base64, images_of, picture, seen
from tests.support.model_server import Reply
from tests.support.script import DONE, SMALL, call, code, plan, replace, run
from tests.support.stages import text_of
from tests.tools.support import SmallServer


@pytest.fixture
def seeing(model):
    model.capabilities.append("vision")
    return model


@pytest.fixture
def shot(untested):
    (untested / "docs").mkdir()
    (file := untested / "docs" / "shot.png").write_bytes(picture())
    return file


def sizes(request):
    return [image.size for image in seen(request)]


def sent(model, file, data):
    """What the model is shown of a file with these bytes."""
    file.write_bytes(data)
    model.replies("A picture.")
    run(f"What is in {file}?")
    [image] = seen(model.requests[-1])
    return image


@pytest.mark.parametrize(
    "written", ["@docs/shot.png", "@shot.png", '@"docs/shot.png"', "看./docs/shot.png吧"]
)
def test_a_pinned_image_reaches_the_model(shot, seeing, written):
    seeing.replies("Red.")
    ran = run(f"What is in {written}, please?")
    assert sizes(seeing.at("answer")[0]) == [(64, 48)]
    assert ran.text("notice") == "Attached the image shot.png."


@pytest.mark.parametrize(
    "dropped",
    [
        str,
        lambda file: shlex.quote(str(file)),
        lambda file: f'"{file}"',
        lambda file: str(file).replace(" ", "\\ ").replace("'", "\\'").replace("(", "\\("),
        lambda file: file.as_uri(),
    ],
)
def test_a_dropped_file_is_read_from_outside_the_project(untested, seeing, tmp_path, dropped):
    (file := tmp_path / "Today's 截图 (1) 9.41\u202fAM.PNG").write_bytes(picture())
    seeing.replies("Red.")
    run(f"See / compare {dropped(file)} with a.py")
    assert sizes(seeing.at("answer")[0]) == [(64, 48)]


def test_names_and_web_paths_attach_nothing(shot, seeing):
    seeing.replies("Yes.")
    ran = run(
        'Is @b.py和logo.png or @a.py using docs/shot.png, src="/static/b.png" or https://example.com/c.png?'
    )
    assert not seen(seeing.at("answer")[0]) and not ran.of("notice")


def test_only_the_user_reaches_an_image_outside_the_project(untested, seeing, tmp_path):
    (private := tmp_path / "private.png").write_bytes(picture())
    (untested / "link.png").symlink_to(private)
    write(config_file().parent, {"commands/look.md": f"Describe {private}"})
    seeing.replies(call("read_file", path=str(private)), call("read_file", path="link.png"), "No.")
    ran = run("/look and @link.png")
    assert ran.text("notice").count("outside the workspace") == 2
    assert not any(map(seen, seeing.requests))


def test_a_photo_is_scaled_turned_upright_and_loses_its_metadata(shot, seeing):
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "Camera maker"
    image = sent(seeing, shot, picture((2400, 1200), "jpeg", exif=exif, comment="At home"))
    assert image.height == pytest.approx(2 * image.width, abs=2) and 100 < image.width < 800
    assert not image.getexif() and "comment" not in image.info


@pytest.mark.parametrize(
    ("data", "colour"),
    [
        (picture(mode="RGBA", colour=(0, 0, 0, 0)), (255, 255, 255)),
        (picture(mode="I;16", colour=0x8000), (128, 128, 128)),
        (picture((1, 1), "gif"), (255, 0, 0)),
    ],
    ids=["transparent", "16 bits", "one pixel"],
)
def test_an_unusual_image_looks_as_it_does_on_a_page(shot, seeing, data, colour):
    image = sent(seeing, shot, data)
    assert image.getpixel((0, 0)) == colour and min(image.size) >= 32


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (lambda: b"", "damaged"),
        (lambda: picture()[:60], "damaged"),
        (lambda: picture((9000, 9000), mode="1", colour=0), "over 70 million pixels"),
        (lambda: bytes(images.MAX_BYTES + 1), "over 30 MB"),
        (None, "no such file"),
    ],
)
def test_a_bad_image_is_left_out_with_its_reason_and_the_task_goes_on(shot, seeing, content, reason):
    if content:
        shot.with_name("bad.png").write_bytes(content())
    seeing.replies("Red.")
    ran = run("Compare @docs/bad.png with @docs/shot.png")
    assert ran.status == "answered" and sizes(seeing.at("answer")[0]) == [(64, 48)]
    assert reason in ran.text("notice") and reason in seeing.prompt("answer")


def test_a_model_that_cannot_see_is_sent_no_image_and_the_user_is_told(shot, model):
    model.replies(call("read_file", path="docs/shot.png"), "I cannot tell.")
    ran = run("What is in @docs/shot.png?")
    assert ran.status == "answered" and not any(map(seen, model.requests))
    assert "qwen3:8b cannot see images" in ran.text("notice")
    assert "cannot see images" in ran.text("tool_result")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("status", "words", "is_remembered"),
    [
        (400, "Model does not support images. Please use a model that does.", True),
        (404, "No endpoints found that support image input", True),
        (400, "Failed to load image or audio file", False),
    ],
)
def test_a_refusal_of_images_does_not_end_the_task(shot, model, monkeypatch, status, words, is_remembered):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/v1")
    monkeypatch.setenv("OPENAI_MODEL", "qwen3:8b")
    model.fallback = lambda request: Reply(words, status=status) if seen(request) else "I cannot tell."
    ran = run("What is in @docs/shot.png?", task_type="analysis")
    assert ran.status == "answered" and "goes on without the images" in ran.text("notice")
    model.requests.clear()
    run("What is in @docs/shot.png?", task_type="analysis")
    assert any(map(seen, model.requests)) != is_remembered


@pytest.mark.parametrize(
    ("stated", "sees"),
    [({"type": "vlm"}, True), *(({"capabilities": {"vision": each}}, each) for each in (True, False))],
)
def test_lm_studio_says_whether_a_model_sees(lm_studio, stated, sees):
    lm_studio.pages["/api/v1/models"]["models"][1] |= stated
    profile = model_profile(Settings(openai_base_url=f"{lm_studio.url}/v1", openai_model="qwen/qwen3-8b"))
    assert (profile.sees_images, profile.sources["sees_images"]) == (sees, "server")


def test_a_tools_image_follows_all_the_results_in_a_user_message(shot, llama):
    llama.capabilities.append("vision")
    reads = [("read_file", {"path": path}) for path in ("docs/shot.png", "a.py")]
    llama.replies(Reply(calls=reads), call("read_file", path="b.py"), "Red.")
    run("What does the screenshot show?")
    _, second, third = (request["messages"] for request in llama.at("answer"))
    roles = [(message["role"], len(images_of(message))) for message in second[-3:]]
    assert roles == [("tool", 0), ("tool", 0), ("user", 1)]
    assert third[: len(second)] == second


@pytest.mark.slow
def test_an_mcp_tools_image_reaches_the_model(untested, seeing, tmp_path):
    save_server("s", SmallServer(tmp_path / "log").entry(IMAGES=f"{as_base64(picture())} AAAA"))
    seeing.replies(call("s_add", a=1, b=2), "Red.")
    try:
        ran = run("What does it show?")
    finally:
        close_servers()
    assert sizes(seeing.requests[-1]) == [(64, 48)] and "damaged" in ran.text("notice")


def test_an_image_in_feedback_on_a_plan_is_attached_once(shot, seeing):
    seeing.replies(plan("b.py"), plan("a.py"), replace("a.py", "1", "2"), DONE)
    ran = run("set x to 2", f"No, as in {shot}", "yes")
    assert [len(seen(request)) for request in seeing.at("plan")] == [0, 1]
    assert len(seen(seeing.requests[-1])) == ran.text("notice").count("Attached") == 1


def test_a_small_model_is_shown_the_image_when_it_rewrites(shot, seeing):
    seeing.show = SMALL
    seeing.fallback = code("x = 2\n")
    run("set x in @a.py as in @docs/shot.png", task_type="editing")
    assert sizes(seeing.at("rewrite")[0]) == [(64, 48)]


@pytest.mark.slow
def test_a_full_window_drops_old_images_and_keeps_the_users(shot, seeing, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_CONTEXT_WINDOW", "8192")
    for number in range(7):
        shot.with_name(f"{number}.png").write_bytes(picture((880, 880 + number)))
    seeing.replies(*(call("read_file", path=f"docs/{number}.png") for number in range(7)), "None.")
    ran = run("Which is like @docs/shot.png?")
    last = seeing.requests[-1]
    assert ran.status == "answered" and "dropped to fit the window" in text_of(last)
    assert sizes(last)[0] == (64, 48) and sizes(last)[-1] == (880, 886) and len(sizes(last)) < 6


def test_a_later_turn_sees_the_image_and_no_log_or_checkpoint_holds_it(shot, seeing, untested):
    conversation = Conversation.new(untested)
    seeing.replies("Red.")
    Session(conversation, lambda event: None).send("What is in @docs/shot.png?")
    shot.unlink()
    seeing.replies(plan("a.py"))
    Session(conversation, lambda event: None).send("Make a.py like it")
    assert sizes(seeing.requests[-1]) == [(64, 48)]
    [copy] = conversation.log.parents[1].glob("images/*")
    stores = [file for file in state_dir().rglob("*") if file.is_file() and file != copy]
    assert any("runs" in file.parts for file in stores)
    assert not [file for file in stores if b"iVBOR" in file.read_bytes() or b"\x89PNG" in file.read_bytes()]


def test_a_change_to_a_model_that_cannot_see_keeps_the_conversation_going(shot, seeing, untested):
    events = []
    session = Session(Conversation.new(untested), events.append)
    seeing.replies("Red.", "Still red.")
    session.send("What is in @docs/shot.png?")
    seeing.capabilities.remove("vision")
    assert session.send("And now?").status == "answered"
    assert not seen(seeing.requests[-1])
    assert any("cannot see images" in event.content for event in events if event.type == "notice")


def test_the_clipboards_image_gets_a_path_that_a_task_can_name(untested, seeing, monkeypatch):
    monkeypatch.setattr(ImageGrab, "grabclipboard", lambda: Image.new("RGB", (70, 50)))
    seeing.replies("Black.")
    run(f"What is {images.save_clipboard_image()}")
    assert sizes(seeing.at("answer")[0]) == [(70, 50)]


@pytest.mark.parametrize(
    ("outcome", "cause"),
    [
        (None, "holds no image"),
        (NotImplementedError, "xclip"),
        (ChildProcessError("No display"), "No display"),
    ],
)
def test_a_paste_that_fails_says_why(monkeypatch, outcome, cause):
    def grab():
        if outcome:
            raise outcome

    monkeypatch.setattr(ImageGrab, "grabclipboard", grab)
    with pytest.raises(MiniCursorError, match=cause):
        images.save_clipboard_image()
