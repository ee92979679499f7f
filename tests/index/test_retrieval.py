import random

import pytest

from app.core.tokens import estimate_tokens
from app.project.index.context import Excerpt
from app.project.index.references import references
from app.services import codebase_indexer
from app.services.codebase_indexer import index_codebase, scale_warning
from app.services.retrieval import defined, gather, retrieve_context
from tests.index.support import KEY, SHOP, functions
from tests.support.files import write

LONG = "def long():\n" + "".join(f"    step{number} = {number}\n" for number in range(300))


def test_a_small_file_is_shown_whole_under_its_heading(workspace):
    write(workspace, SHOP)
    assert retrieve_context("total price") == "shop/cart.py:1-6\n" + SHOP["shop/cart.py"].rstrip()
    result = gather("total price", workspace, tokens=500)
    assert result.excerpts == [Excerpt("shop/cart.py", "", 1, 6, whole_file=True)]
    assert result.ranked == [Excerpt("shop/cart.py", "ShoppingCart.total_price", 5, 6)]


def test_a_definition_of_several_chunks_is_shown_whole_and_the_rest_outlined(workspace):
    write(workspace, {"a.py": functions("item", 50) + LONG})
    result = gather("step250", workspace, tokens=4000)
    assert result.excerpts == [Excerpt("a.py", "long", 201, 501)]
    assert LONG in result.text
    assert result.text.endswith("a.py item_0:1 item_1:5 item_2:9 item_3:13 item_4:17 item_5:21 (+44)")


def test_a_definition_that_cannot_fit_is_cut_around_its_match_and_says_so(workspace):
    write(workspace, {"a.py": LONG})
    result = gather("step250", workspace, tokens=400)
    assert "step250 =" in result.text
    assert "(part of lines 1-301; read_file gives the rest)" in result.text
    assert result.ranked == [Excerpt("a.py", "long", 1, 301)]


def test_any_budget_is_kept_and_every_excerpt_is_the_files_own_lines(workspace):
    methods = "class Big:\n    '''step item'''\n" + "".join(
        f"    def item{n}(s): return 'é'\n" for n in range(60)
    )
    write(workspace, SHOP | {"a.py": LONG, "b.py": functions("item", 90), "c.py": methods})
    words = ["step7", "step200", "item", "item5", "Big", "cart", "retry", "@a.py", "@b.py:9-30", "@c.py:20"]
    chance = random.Random(4)
    for _ in range(60):
        tokens, frames = chance.choice([0, 20, 90, 300, 1000, 3000]), [("a.py", chance.randrange(-2, 400))]
        query = " ".join(chance.sample(words, 3))
        result = gather(query, workspace, tokens=tokens, frames=frames[: chance.randrange(2)])
        assert estimate_tokens(result.text) <= tokens
        shown = []
        for each in result.excerpts:
            lines = (
                (workspace / each.path).read_text("utf-8").split("\n")[each.start_line - 1 : each.end_line]
            )
            assert "\n".join([f"{each.path}:{each.start_line}-{each.end_line}", *lines]) in result.text
            shown += [(each.path, line) for line in range(each.start_line, each.end_line + 1)]
        assert len(shown) == len(set(shown)), query


def test_a_task_that_matches_nothing_is_shown_the_readme_and_the_top_of_the_code(workspace):
    write(workspace, SHOP | {"main.py": "print(1)\n", "notes.txt": "later\n"})
    result = gather("explain everything", workspace, tokens=1000)
    assert result.paths == ["README.md", "main.py", "shop/cart.py", "shop/network.py", "notes.txt"]
    assert "print(1)" in result.text


def test_k_counts_the_excerpts_shown(workspace):
    write(workspace, {f"{name}.py": functions("item", 4) for name in "abcd"})
    assert len(gather("item", workspace, tokens=1000, k=3).excerpts) == 3


def test_the_innermost_frame_comes_first(workspace):
    write(workspace, SHOP | {"a.py": functions("item", 90), ".env": "KEY=hush\n"})
    frames = [("a.py", 2), ("a.py", 42), (".env", 1), ("gone.py", 1), ("../x.py", 1), ("a.py", 9999)]
    result = gather("cart", workspace, tokens=1000, frames=frames)
    assert [each.symbol for each in result.excerpts[:2]] == ["item_10", "item_0"]
    assert result.paths == ["a.py", "shop/cart.py"]


@pytest.mark.parametrize(
    "pin", ["@shop/network.py.", "(@./shop/network.py)", "@network.py's", '@"shop/network.py"']
)
def test_a_pinned_file_comes_first(workspace, pin):
    write(workspace, SHOP)
    result = gather(f"total price of a ShoppingCart, like {pin}", workspace, tokens=1000)
    assert result.excerpts[0] == Excerpt("shop/network.py", "", 1, 5, whole_file=True)


def test_lines_and_small_folders_can_be_pinned(workspace):
    write(workspace, SHOP | {"a.py": LONG + functions("item", 9)})
    assert gather("@a.py:10-12", workspace, tokens=200).excerpts[0] == Excerpt("a.py", "", 10, 12)
    assert gather("@a.py:307", workspace, tokens=200).excerpts[0] == Excerpt("a.py", "item_1", 306, 307)
    assert gather("@shop/", workspace, tokens=900).paths[:2] == ["shop/cart.py", "shop/network.py"]


def test_a_pin_that_is_too_long_shows_its_best_part_and_says_so(workspace, notices):
    write(workspace, {"a.py": functions("item", 300) + "def wanted():\n    pass\n"})
    assert "def wanted" in gather("wanted in @a.py", workspace, tokens=600).text
    assert "@a.py is too long" in notices[-1]


@pytest.mark.parametrize(
    "name", [".env", "link.txt", "key.txt", "../outside.txt", ".git/config", "no/such.py"]
)
def test_secrets_and_outside_files_are_never_pinned(workspace, notices, name):
    write(
        workspace,
        {".env": "hush", "key.txt": f"hush\n{KEY}", "../outside.txt": "hush", ".git/config": "hush"},
    )
    (workspace / "link.txt").symlink_to(".env")
    assert retrieve_context(f"hush @{name}") == ""
    assert notices[-1].startswith(f"@{name} is not pinned: ")


def test_decorators_and_addresses_are_not_pins(workspace, model, notices):
    write(workspace, SHOP)
    retrieve_context(f"use @property, @pytest.mark.skip, @types/node, @{'x' * 500}; mail a@shop/cart.py")
    assert notices == []


def test_references_cover_code_first_then_strings_and_prose(workspace):
    write(
        workspace,
        {"a.py": "def save(): ...\n# save\nsaved = 1\n__all__ = ['save']\n", "0.md": "Call save.\n"},
    )
    write(workspace, {"b.ts": "store.save()\n", "big.py": f"# {'x' * 1_100_000}\nsave()\n", ".env": "save=1"})
    found = [(each.path, each.line, each.certain) for each in references(workspace, ["Store.save", ""])]
    assert found == [
        ("a.py", 1, True),
        ("b.ts", 1, True),
        ("big.py", 2, True),
        ("0.md", 1, False),
        ("a.py", 4, False),
    ]


def test_definitions_are_found_by_plain_or_qualified_name(workspace):
    write(workspace, SHOP | {"a_test.py": "def total_price(): ...\n"})
    method = Excerpt("shop/cart.py", "ShoppingCart.total_price", 5, 6)
    assert defined(workspace, ["total_price"]) == [method, Excerpt("a_test.py", "total_price", 1, 1)]
    assert defined(workspace, ["ShoppingCart.total_price", "Cart.total_price", "absent"]) == [method]


def test_a_home_folder_is_asked_about_until_it_is_indexed(workspace, monkeypatch):
    write(workspace, SHOP)
    assert scale_warning(workspace) is None
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(workspace))
    assert "home folder" in scale_warning(workspace)
    assert not (workspace / "chroma_db").exists()
    index_codebase(".")
    assert scale_warning(workspace) is None


def test_a_huge_tree_is_asked_about_without_walking_all_of_it(workspace, monkeypatch):
    write(workspace, {f"d{number}/a.py": "" for number in range(30)})
    walked, walk = [], codebase_indexer.walk
    monkeypatch.setattr(codebase_indexer, "MANY_FILES", 10)
    monkeypatch.setattr(
        codebase_indexer, "walk", lambda root: (walked.append(path) or path for path in walk(root))
    )
    assert "over 10 files" in scale_warning(workspace)
    assert len(walked) == 11
