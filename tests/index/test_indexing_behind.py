"""No task waits for an index."""

import threading
import time

import psutil
import pytest

from app.core.scope import Scope
from app.project.index import background, context, refresh
from app.project.index.store import open_store
from app.services import indexing_ahead
from app.services.codebase_indexer import index_status
from app.services.indexing_ahead import during_task, index_ahead
from app.services.retrieval import defined, gather
from tests.index.support import SHOP, found, functions, run_python
from tests.support.files import write
from tests.support.model_server import bag_of_words
from tests.support.script import SMALL, run

NOTES = {f"notes/{number}.txt": "lorem ipsum dolor sit amet\n" * 8000 for number in range(12)}
"""More than the index's builder does in one slice."""


@pytest.fixture
def large(workspace):
    write(workspace, SHOP | NOTES)
    yield workspace
    background.stop(workspace)


@pytest.fixture
def typing(monkeypatch):
    monkeypatch.setattr(indexing_ahead, "GRACE_SECONDS", 0)
    yield
    with during_task():
        pass


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def indexed_files(root):
    status = index_status(root)
    return status.files if status else 0


@pytest.mark.slow
@pytest.mark.parametrize("size", [{}, SMALL], ids=["capable", "small"])
def test_the_first_question_gets_its_code_before_anything_is_indexed(large, model, size):
    seen = []
    model.show = size
    model.fallback = lambda request: seen.append((indexed_files(large), str(request))) or "It retries."
    assert run("What does fetchWithBackoff do?", task_type="analysis").status == "answered"
    [(files, prompt)] = seen
    assert files < len(NOTES)
    assert "download(url, RETRY_LIMIT)" in prompt
    assert not model.embedded
    assert found("total price")[0] == "shop/cart.py"
    assert indexed_files(large) == len(SHOP | NOTES)


@pytest.mark.slow
def test_a_short_run_leaves_part_of_the_index_and_no_process(large):
    builder = run_python(
        "import pathlib, psutil\n"
        "from app.services.retrieval import gather\n"
        "gather('cart', pathlib.Path.cwd(), tokens=500)\n"
        "print(psutil.Process().children()[0].pid)"
    )

    def has_ended():
        try:
            return psutil.Process(int(builder)).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(has_ended)
    assert 0 < indexed_files(large) < len(NOTES)


def test_a_task_does_not_wait_for_whoever_holds_the_index(workspace):
    write(workspace, SHOP)
    with open_store(workspace):
        shown = gather("total price in @network.py", workspace, tokens=500).text
        background.stop(workspace)
    assert "sum(self.items)" in shown
    assert "RETRY_LIMIT = 3" in shown


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_definitions_are_found_with_no_index(workspace, encoding):
    (workspace / "cart.py").write_text(SHOP["shop/cart.py"], encoding, newline="\r\n")
    assert [each.start_line for each in defined(workspace, ["total_price"])] == [5]
    assert index_status(workspace) is None


def test_a_common_word_does_not_crowd_out_a_rare_definition(workspace, monkeypatch):
    monkeypatch.setattr("app.project.index.skim.SAMPLE_BYTES", 0)
    monkeypatch.setattr("app.project.index.skim._MOST_DECLARING_BYTES", 100)
    write(workspace, {f"a{number}.py": "def get(): ...\n" for number in range(20)})
    write(workspace, {"z.go": "package z\nfunc (c *Cart) Total() {}\n"})
    assert "Cart.Total" in [each.symbol for each in defined(workspace, ["get", "Total"])]


@pytest.mark.slow
def test_a_task_parses_no_large_file_and_a_search_still_finds_it(workspace, monkeypatch):
    write(workspace, SHOP | {"big.py": "def wanted():\n    pass\n" + f"text = '{'word ' * 20}'\n" * 3000})
    parsed, parse = [], refresh.definitions

    def noting(path, text):
        parsed.append(path)
        return parse(path, text)

    for module in (refresh, context):
        monkeypatch.setattr(module, "definitions", noting)
    gather("change `wanted` in big.py", workspace, tokens=500, only_sure=True)
    assert "big.py" not in parsed
    assert not background.is_running(workspace)
    assert found("wanted")[0] == "big.py"


@pytest.mark.slow
def test_typing_builds_the_words_and_then_the_vectors(large, model, typing):
    # The first request alone takes longer than the time allowed, however fast the machine is.
    model.embed = lambda name, text: time.sleep(0.2) or bag_of_words(name, text)
    index_ahead(Scope(large, {"embed_seconds": 0.5}))
    wait_until(lambda: indexed_files(large) and index_status(large).embedded)
    status = index_status(large)
    assert status.files == len(SHOP | NOTES)
    assert status.embedded < status.chunks


@pytest.mark.slow
def test_a_task_hangs_up_on_the_embedding_model(workspace, model, typing):
    asked, answered = threading.Event(), threading.Event()
    model.embed = lambda name, text: asked.set() or (answered.wait(60) and bag_of_words(name, text))
    write(workspace, {"a.py": functions("item", 40)})
    before = set(threading.enumerate())
    index_ahead(Scope(workspace))
    [worker] = [each for each in set(threading.enumerate()) - before if hasattr(each, "root")]
    assert asked.wait(60)
    with during_task():
        worker.join(30)
        index_ahead(Scope(workspace))
        assert not [each for each in threading.enumerate() if hasattr(each, "root")]
    answered.set()
    assert index_status(workspace).embedded == 0
