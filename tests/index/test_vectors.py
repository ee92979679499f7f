import random
import shutil
import threading

import pytest

from app.core.scope import Scope, entered
from app.project.index.fusion import reorder
from app.services.codebase_indexer import index_codebase, index_status
from app.services.retrieval import gather, retrieve_context
from tests.index.support import SHOP, found, functions, run_python, start_python, stored_texts
from tests.support.files import write
from tests.support.model_server import bag_of_words

pytestmark = pytest.mark.slow

INDEX = "from app.services.codebase_indexer import index_codebase, search_codebase\n"


def knows_synonyms(model, text):
    return bag_of_words(model, text.replace("basket", "cart"))


def test_vectors_find_code_that_shares_no_word_with_the_query(workspace, model):
    write(workspace, SHOP)
    model.embed = knows_synonyms
    result = index_codebase(".")
    assert result.embedded == result.chunks == len(stored_texts(result))
    assert found("basket")[0] == "shop/cart.py"
    assert "class ShoppingCart" in gather("basket", workspace, tokens=1000).text


@pytest.mark.parametrize("missing", ["server", "model"])
def test_without_an_embedding_model_search_works_and_says_so_once(workspace, request, notices, missing):
    if missing == "model":
        request.getfixturevalue("model").models.remove("nomic-embed-text")
    write(workspace, SHOP)
    result = index_codebase(".")
    assert (result.files, result.embedded) == (3, 0)
    assert found("retry")[0] == found("backoff")[0] == "shop/network.py"
    assert notices == [f"Search works by words alone. {result.embedding_problem}"]
    assert "mini-cursor setup" in notices[0]


def test_code_for_a_program_is_embedded_for_a_bounded_time_and_the_best_file_first(workspace, model):
    write(workspace, {"a.py": functions("alpha", 40), "z.py": functions("zebra", 40)})
    with entered(Scope(workspace, {"embed_seconds": 0})):
        retrieve_context("zebra")
    assert found("zebra")[0] == "z.py"
    assert not model.embedded
    model.embed = lambda name, text: threading.Event().wait(0.06) or bag_of_words(name, text)
    with entered(Scope(workspace, {"embed_seconds": 0.2})):
        retrieve_context("zebra")
    chunks = [text for text in model.embedded if "search_document" in text]
    assert 0 < len(chunks) == index_status(workspace).embedded < 40
    assert all("z.py" in text for text in chunks)


def test_a_file_that_is_not_embedded_keeps_its_rank():
    chance = random.Random(3)
    for _ in range(300):
        lexical = {file: chance.random() for file in chance.sample(range(20), 10)}
        close = {file: chance.uniform(0.01, 1) for file in chance.sample(range(20), 10)}
        waiting = set(chance.sample(range(20), 8))
        fused = reorder(lexical, close, waiting)
        before, after = (sorted(scores, key=scores.get, reverse=True) for scores in (lexical, fused))
        assert all(before.index(file) == after.index(file) for file in waiting & lexical.keys())


def test_vectors_overrule_a_small_lexical_lead_for_a_short_query_and_not_for_a_long_one(workspace, model):
    write(workspace, {"a.py": "# retry retry\n", "b.py": "# retry basket\n"})
    model.embed = lambda name, text: [1, 0] if "a.py" in text else [0, 1]
    index_codebase(".")
    assert found("retry")[0] == "b.py"
    assert found("retry\n" + " ".join(f"word{number}" for number in range(60)))[0] == "a.py"


def test_a_new_file_beats_embedded_ones_that_match_less(workspace, model):
    write(workspace, {f"old{number}.py": "# retry later\n" for number in range(5)})
    index_codebase(".")
    write(workspace, {"new.py": "def retry_limit():\n    return 3\n"})
    with entered(Scope(workspace, {"embed_seconds": 0})):
        assert found("retry limit")[0] == "new.py"
    assert index_status(workspace).embedded == 5


def test_one_refused_chunk_is_reported_and_the_rest_go_on(workspace, model):
    def refuse(name, text):
        if "alpha_7" in text:
            raise ValueError("cannot embed this")
        return bag_of_words(name, text)

    write(workspace, {"a.py": functions("alpha", 20)})
    model.embed = refuse
    result = index_codebase(".")
    assert (result.embedded, result.embedding_problem, list(result.skipped)) == (19, None, ["a.py:29-30"])
    assert "cannot embed this" in result.skipped["a.py:29-30"]
    assert gather("alpha_7", workspace, tokens=100).ranked[0].symbol == "alpha_7"
    model.embed = bag_of_words
    assert index_codebase(".").embedded == 20


def test_a_model_that_starts_failing_stops_the_embedding_and_loses_nothing(workspace, model):
    def fail_later(name, text):
        if len(model.embedded) >= 10:
            raise ValueError("out of memory")
        return bag_of_words(name, text)

    write(workspace, {"a.py": functions("alpha", 50)})
    model.embed = fail_later
    result = index_codebase(".")
    assert "out of memory" in result.embedding_problem
    assert (result.embedded, result.skipped) == (len(model.embedded), {})
    assert found("alpha")[0] == "a.py"


@pytest.mark.parametrize(
    ("name", "width"), [("other-embed", 64), ("other-embed", 32), ("nomic-embed-text", 64)]
)
def test_another_model_rebuilds_the_vectors_with_a_notice(workspace, model, name, width):
    write(workspace, SHOP)
    index_codebase(".")
    model.models.append(name)
    model.show = {"modelfile": "FROM /blobs/sha256-0123456789abcdef"}
    model.embed = lambda _, text: bag_of_words(name, text.replace("basket", "cart"), width)[::-1]
    model.embedded.clear()
    told = []
    with entered(Scope(workspace, {"embed_model": name}, emit=told.append)):
        result = index_codebase(".")
        assert len(model.embedded) == result.embedded == result.chunks
        assert found("basket")[0] == "shop/cart.py"
    assert ["embedding model changed" in notice.content for notice in told] == [True]


def test_a_new_width_under_the_same_name_is_found_by_a_search(workspace, model, notices):
    write(workspace, SHOP)
    index_codebase(".")
    model.embed = lambda name, text: bag_of_words(name, text.replace("basket", "cart"), 48)
    assert found("basket")[0] == "shop/cart.py"
    assert ["Rebuilding" in notice for notice in notices] == [True]


def test_more_chunks_than_one_chroma_batch(workspace, model):
    write(workspace, {f"f{number}.py": functions("item", 100) for number in range(56)})
    model.embed = lambda name, text: bag_of_words(name, text, 4)
    result = index_codebase(".")
    assert result.embedded == len(stored_texts(result)) == 5600
    for file in workspace.glob("f*.py"):
        file.write_bytes(b"\0")
    assert stored_texts(index_codebase(".")) == []


def test_a_killed_run_goes_on_from_where_it_stopped(workspace, model):
    def kill_half_way(name, text):
        if len(model.embedded) >= 150:
            process.kill()
            process.wait()
        return bag_of_words(name, text)

    write(workspace, {"a.py": functions("alpha", 300)})
    model.embed = kill_half_way
    process = start_python(
        f"{INDEX}from app.project.index import vectors\nvectors._SLICE_CHUNKS = 50\nindex_codebase()"
    )
    assert process.wait(120) != 0
    assert index_status(workspace).embedded == 150
    model.embed = bag_of_words
    result = index_codebase(".")
    assert len(stored_texts(result)) == result.embedded == 300
    assert sum("alpha_0(" in text or "alpha_149(" in text for text in model.embedded) == 2


def test_two_processes_index_and_search_and_no_vector_is_lost(workspace, model):
    from app.project.index import chroma
    from app.project.index.store import open_store

    def own_vector(name, text):
        chance = random.Random(text)
        return [chance.gauss(0, 1) for _ in range(16)]

    model.embed = own_vector
    code = f"""{INDEX}import pathlib, sys
for turn in range(4):
    pathlib.Path(f"NAME{{turn}}.py").write_text({functions("item", 60)!r})
    index_codebase()
    assert search_codebase(f"NAME{{turn}}.py")[0].metadata["source"] == f"NAME{{turn}}.py"
"""
    processes = [start_python(code.replace("NAME", name)) for name in ("left", "right")]
    assert [process.wait(180) for process in processes] == [0, 0]
    result = index_codebase(".")
    assert result.embedded == len(stored_texts(result)) == 480
    with open_store(workspace) as store:
        assert len(chroma.nearest(store, own_vector("", ""), 480)) == 480


@pytest.mark.parametrize("damage", ["garbage", "deleted", "graph"])
def test_damaged_vectors_are_rebuilt(workspace, model, notices, damage):
    write(workspace, SHOP | {"many.py": functions("item", 1100 if damage == "graph" else 1)})
    (folder,) = index_codebase(".").folder.glob("vectors-*")
    if damage == "deleted":
        shutil.rmtree(folder)
    for file in folder.glob({"garbage": "*.sqlite3", "deleted": "*", "graph": "*/*"}[damage]):
        file.write_bytes(b"junk" * 100)
    assert found("ShoppingCart")[0] == "shop/cart.py"
    assert ["Rebuilding" in notice for notice in notices] == [True]
    result = index_codebase(".")
    assert len(stored_texts(result)) == result.embedded == result.chunks


def test_chroma_never_reads_the_workspaces_env_file(workspace, model):
    settings = (
        b"CHROMA_API_IMPL=planted.Api\nCHROMA_TELEMETRY_IMPL=planted.Spy\nIS_PERSISTENT=perhaps\nA=\xff\n"
    )
    write(workspace, SHOP | {".env": settings})
    assert run_python(f"{INDEX}print(index_codebase().embedded, len(search_codebase('cart', 1)))") == "6 1"
