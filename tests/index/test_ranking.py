import pytest

from app.services.codebase_indexer import search_codebase
from tests.index.support import SHOP, found, functions
from tests.support.files import write


def test_a_hit_has_its_path_symbol_lines_and_text(workspace):
    write(workspace, SHOP)
    hit = search_codebase("total price")[0]
    assert hit.page_content == "    def total_price(self):\n        return sum(self.items)"
    place = {"source": "shop/cart.py", "symbol": "ShoppingCart.total_price", "start_line": 5, "end_line": 6}
    assert hit.metadata == place | {"score": 1}


@pytest.mark.parametrize("query", ["backoff", "fetch_with_backoff", "retryLimit", "retries", "network"])
def test_identifiers_are_split_and_stemmed_and_paths_count(workspace, query):
    write(workspace, SHOP)
    assert found(query)[0] == "shop/network.py"


def test_text_without_spaces_is_found(workspace):
    write(workspace, SHOP | {"notes.md": "这个函数计算购物车的总价\n"})
    assert found("购物车在哪里") == ["notes.md"]


def test_a_definition_beats_its_callers_and_its_tests(workspace):
    calls = "def run():\n" + "    parse_header(line)\n" * 5
    write(
        workspace,
        {"a.py": calls, "tests/test_parse_header.py": calls, "z.py": "def parse_header(line): ...\n"},
    )
    assert found("parse_header is wrong")[0] == "z.py"


@pytest.mark.parametrize(
    "query",
    [
        "save fails in pkg/right/store.py.",
        "save fails in pkg.right.store.save",
        r'save fails: File "C:\env\pkg\right\store.py", line 2, in save',
    ],
)
def test_a_named_path_module_or_frame_settles_a_tie(workspace, query):
    code = "def save():\n    return 'left right'\n"
    write(workspace, {"pkg/left/store.py": code, "pkg/right/store.py": code, "pkg/right/other.py": code})
    assert found(query)[0] == "pkg/right/store.py"


def test_a_frame_in_the_query_picks_the_function(workspace):
    write(workspace, {"a.js": "".join(f"function f{name}() {{\n  go()\n}}\n" for name in "abcdef")})
    assert search_codebase("Error\n    at /srv/a.js:11:3")[0].metadata["symbol"] == "fd"


@pytest.mark.parametrize(
    "query",
    ['"', "x AND (", "NEAR(a b) * ^x", "text: -y", "'; DROP TABLE files; --", "a\0b \udcff", "", " ", "_"],
)
def test_no_query_is_taken_as_syntax(workspace, query):
    write(workspace, SHOP)
    assert set(found(query)) <= set(SHOP)
    assert found(f"{query} backoff")[0] == "shop/network.py"


def test_k_is_met_from_more_files_than_the_usual_candidates(workspace):
    write(workspace, {f"f{number}.py": functions("item", 1) for number in range(120)})
    assert len(set(found("item", 100))) == 100


def test_nothing_is_found_in_an_empty_folder_or_for_unknown_words(workspace):
    assert found("cart") == []
    write(workspace, SHOP)
    assert found("xylophone") == []
