"""What Chroma writes from uninitialised memory does not stay on disk."""

from app.services.codebase_indexer import index_codebase, search_codebase
from tests.support.files import write


def test_a_new_store_holds_nothing_of_the_processs_memory(workspace, model):
    write(workspace, {"a.py": "def connect():\n    pass\n"})
    files = list(index_codebase(workspace).folder.glob("vectors-*/*/[dl][ae]*.bin"))
    assert {file.name: any(file.read_bytes()) for file in files} == {
        "data_level0.bin": False,
        "length.bin": False,
    }


def test_the_slots_in_use_are_left_as_they_are(workspace, model):
    """Past 1,000 vectors, Chroma moves them from its log into these files."""
    words = [f"w{first}{second}" for first in "abcdefghij" for second in "abcdefghijk"]
    texts = [f"def {one}_{other}():\n    pass\n" for one in words for other in words[:10]]
    write(workspace, {"a.py": "\n\n".join(texts)})
    [data] = index_codebase(workspace).folder.glob("vectors-*/*/data_level0.bin")
    stored = data.read_bytes()
    assert search_codebase("wjk waa")[0].metadata["symbol"] == "wjk_waa"
    assert any(stored) and data.read_bytes() == stored
