"""How long the page's list of conversations takes with 2,000 of them, against 20.

python -m benchmarks.history_list        needs chromium
"""

import os
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from app.session import Conversation
from tests.web.conftest import CHROMIUM_FLAGS
from tests.web.support import TOKEN, Served

SIZES = (20, 2000)
ROUNDS = 21


def fill(folder: Path, count: int) -> Path:
    folder.mkdir()
    for number in range(count):
        conversation = Conversation(f"{folder.name}-{number}", folder)
        conversation.append(
            {"type": "start", "run_id": "1", "task": f"Task {number}", "workspace": str(folder)}
        )
        for step in range(20):
            conversation.append(
                {"type": "tool_result", "id": str(step), "name": "grep", "content": "x" * 1000}
            )
        conversation.append({"type": "done", "status": "answered"})
    return folder


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        os.environ["MINI_CURSOR_HOME"] = scratch
        folders = [fill(Path(scratch, str(size)).resolve(), size) for size in SIZES]
        server = Served(*folders)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS)
        page = browser.new_page()
        page.goto(f"{server.url}/#token={TOKEN}")

        def request(folder: Path) -> None:
            server.get("/conversations", params={"workspace": str(folder), "limit": 21}).raise_for_status()

        def open_page(folder: Path) -> None:
            page.goto(f"{server.url}/?workspace={folder}")
            page.wait_for_function("() => document.querySelector('#history a')", polling=5)

        for action in (request, open_page):
            times: dict[Path, list[float]] = {folder: [] for folder in folders}
            for folder in folders * ROUNDS:
                began = time.perf_counter()
                action(folder)
                times[folder].append(time.perf_counter() - began)
            few, many = map(statistics.median, times.values())
            print(f"{action.__name__:<10}{few * 1000:7.1f} ms {many * 1000:7.1f} ms {many / few:6.2f} times")
        browser.close()
        server.stop()


if __name__ == "__main__":
    main()
