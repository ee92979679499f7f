import shutil

import pytest

from tests.support.files import write
from tests.web.support import PATIENCE, TOKEN, Served

CHROMIUM_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]


@pytest.fixture
def project(workspace, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_EMBED_SECONDS", "0")
    write(workspace, {"a.py": "x = 1\n", "b.py": "y = 1\n"})
    return workspace


@pytest.fixture
def serve(project, model):
    started = []

    def start(*more_roots, **options):
        started.append(Served(project, *more_roots, **options))
        return started[-1]

    yield start
    for each in started:
        each.stop()


@pytest.fixture
def server(serve):
    return serve()


# Not for the session: Playwright keeps an event loop running in this thread, which breaks `asyncio.run`.
@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("no chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        opened = playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)
        yield opened
        opened.close()


@pytest.fixture
def other(project):
    """A second folder."""
    write(folder := project.with_name("other"), {"a.py": "x = 1\n"})
    return folder


@pytest.fixture
def page(browser, server):
    """Fails its test if a script throws, the page's policy is broken, or another host is called."""
    from playwright.sync_api import expect

    expect.set_options(timeout=PATIENCE * 500)
    page, faults = browser.new_page(permissions=["clipboard-read", "clipboard-write"]), []
    page.set_default_timeout(PATIENCE * 500)
    page.on("pageerror", faults.append)
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda request: request.url.startswith(server.url) or faults.append(request.url))
    page.goto(f"{server.url}/#token={TOKEN}")
    expect(page.get_by_text("What shall we work on?")).to_be_visible()
    yield page
    page.close()
    assert faults == []
