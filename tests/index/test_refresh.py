import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from app.core.errors import Cancelled, SetupError
from app.core.scope import Scope, entered
from app.project.index import refresh
from app.project.index.store import DATABASE, open_store
from app.services.codebase_indexer import index_codebase, index_status, search_codebase
from app.services.retrieval import gather
from app.tools import find_files, grep, list_files
from tests.index.support import KEY, SHOP, found, functions, run_python, stored_texts
from tests.support.files import write

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("with_git", [False, True])
def test_ignored_files_and_secrets_reach_no_index_list_find_or_grep(workspace, model, with_git):
    hidden = [
        "lib/out/a.py",
        "lib/a.gen",
        "anyname/lib/a.py",
        "node_modules/a.js",
        ".env",
        "lib/a.pem",
        "id_rsa",
    ]
    write(workspace, dict.fromkeys([*hidden, "lib/seen.py", "out/seen.py"], "needle = 1\n"))
    write(workspace, {"lib/.gitignore": "out/\n*.gen\n", "anyname/pyvenv.cfg": ""})
    if with_git:
        subprocess.run(["git", "init", "-q"], check=True)
    index_codebase(".")
    visible = ["lib/seen.py", "out/seen.py"]
    assert sorted(path for path in found("needle", 20) if path != "lib/.gitignore") == visible
    assert len([text for text in model.embedded if "needle = 1" in text]) == 2
    assert list_files.func(".").split() == find_files.func("*").split() == ["lib/.gitignore", *visible]
    assert grep.func("needle").splitlines() == [f"{path}:1:needle = 1" for path in visible]


def test_a_private_key_under_an_innocent_name_is_not_indexed(workspace):
    write(
        workspace, {"deploy.txt": f"needle\n{KEY}", "parser.py": "HEADER = '-----BEGIN PRIVATE KEY-----'\n"}
    )
    assert index_codebase(".").skipped == {"deploy.txt": "holds a private key"}
    assert found("needle private") == ["parser.py"]


def test_a_file_that_becomes_ignored_leaves_both_layers(workspace, model):
    write(workspace, SHOP)
    index_codebase(".")
    write(workspace, {".gitignore": "cart.py\n"})
    result = index_codebase(".")
    assert result.removed == 1
    assert "shop/cart.py" not in found("ShoppingCart")
    assert not any("ShoppingCart" in text for text in stored_texts(result))


def test_awkward_files_are_skipped_with_a_reason_or_split(workspace):
    long_function = "def long():\n" + "".join(f"    step{number} = {number}\n" for number in range(2000))
    write(workspace, {"one.js": "var a=1;" * 19_000, "a.bin": b"\x89PNG\0\1\2", "long.py": long_function})
    write(workspace, {"huge.txt": "word\n" * 250_000, "uv.lock": "x", "empty.py": ""})
    (workspace / "loop").symlink_to(".")
    (workspace / "self").symlink_to("self")
    result = index_codebase(".")
    assert result.skipped == {
        "one.js": "minified",
        "a.bin": "binary",
        "huge.txt": "over 1 MB",
        "uv.lock": "generated",
    }
    assert result.files == 2
    (hit,) = search_codebase("step1777")
    assert hit.metadata["symbol"] == "long"
    assert hit.metadata["start_line"] <= 1779 <= hit.metadata["end_line"] < hit.metadata["start_line"] + 200


def test_other_encodings_are_read(workspace):
    write(workspace, {"a.py": "größe = 1\r\n".encode("utf-16"), "b.py": "# Bär\r\n".encode("cp1252")})
    assert [hit.page_content for hit in search_codebase("größe") + search_codebase("bär")] == [
        "größe = 1",
        "# Bär",
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_unicode_is_skipped(workspace):
    write(workspace, {os.fsdecode(b"a\xff.py"): "x = 1\n", "b.py": "x = 1\n"})
    result = index_codebase(".")
    assert (result.files, list(result.skipped.values())) == (1, ["its name is not valid Unicode"])


def test_no_stale_hit_and_no_duplicate_after_files_go_shrink_or_switch_branch(workspace, model):
    def git(*arguments):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"]
        subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)

    def everything():
        hits = search_codebase("def alpha beta return", 100)
        return sorted((hit.metadata["source"], hit.metadata["start_line"], hit.page_content) for hit in hits)

    write(workspace, {"gone/a.py": functions("alpha", 3), "b.py": functions("beta", 5)})
    git("init", "-q", "-b", "first")
    git("add", ".")
    git("commit", "-m", "first")
    index_codebase(".")
    before = everything()
    git("checkout", "-b", "second")
    shutil.rmtree(workspace / "gone")
    write(workspace, {"b.py": "\n" + functions("beta", 1)})
    git("commit", "-am", "second")
    assert everything() == [("b.py", 2, "def beta_0():\n    return 0")]
    git("checkout", "first")
    assert everything() == before
    assert len(before) == len(set(before)) == 8


def test_only_changed_content_is_indexed_and_embedded_again(workspace, model):
    write(workspace, SHOP)
    assert index_codebase(".").updated == 3
    model.embedded.clear()
    write(workspace, SHOP)
    assert index_codebase(".").updated == 0
    write(workspace, {"shop/cart.py": "\n\n" + SHOP["shop/cart.py"].replace("sum", "max")})
    result = index_codebase(".")
    assert (result.updated, result.embedded) == (1, result.chunks)
    assert ["max(" in text for text in model.embedded] == [True]


def test_a_change_that_keeps_size_and_time_is_seen(workspace):
    write(workspace, {"a.py": "apple = 1\n"})
    before = (workspace / "a.py").stat()
    assert found("apple") == ["a.py"]
    write(workspace, {"a.py": "mango = 1\n"})
    os.utime(workspace / "a.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (found("apple"), found("mango")) == ([], ["a.py"])


def test_settled_files_are_not_read_again(workspace, monkeypatch):
    monkeypatch.setattr(refresh, "_CLOCK_TICK_NS", 0)
    write(workspace, SHOP)
    index_codebase(".")
    write(workspace, {"README.md": "Longer than it was before.\n"})
    read = []
    index_codebase(".", progress=lambda *step: read.append(step))
    assert read == [("Reading files", 1, 1)]


def test_a_long_first_reading_can_be_cancelled_and_goes_on_later(workspace):
    write(workspace, {f"f{number}.txt": "x" for number in range(600)})
    with entered(Scope(workspace)) as scope, pytest.raises(Cancelled):
        index_codebase(".", progress=lambda stage, done, total: done == 550 and scope.cancel.set())
    result = index_codebase(".")
    assert (result.files, result.updated) == (600, 100)


def test_waiting_for_the_lock_is_said_and_can_be_cancelled(workspace, monkeypatch):
    monkeypatch.setattr("app.project.index.store._QUIET_WAIT_SECONDS", 0)
    told, cancel = [], threading.Event()
    scope = Scope(workspace, cancel=cancel, emit=lambda event: (told.append(event.content), cancel.set()))
    with open_store(workspace), entered(scope), pytest.raises(Cancelled):
        search_codebase("x")
    assert told == ["Waiting for another process that is updating the index."]


@pytest.mark.parametrize("damage", ["garbage", "truncated", "table", "format", "one byte"])
def test_a_damaged_or_foreign_format_database_is_rebuilt(workspace, notices, damage):
    write(workspace, SHOP)
    file = index_codebase(".").folder / DATABASE
    if damage == "one byte":
        file.write_bytes(file.read_bytes().replace(b"CREATE TABLE meta", b"CREATE \xd4ABLE meta"))
    elif damage in ("garbage", "truncated"):
        file.write_bytes(b"junk" * 5000 if damage == "garbage" else file.read_bytes()[:9000])
    else:
        with closing(sqlite3.connect(file)) as db:
            db.execute("DROP TABLE definitions" if damage == "table" else "PRAGMA user_version = 99")
    assert found("ShoppingCart")[0] == "shop/cart.py"
    assert sum("Rebuilding" in notice for notice in notices) == 1


@pytest.mark.parametrize(
    "damage",
    [
        "chunks SET symbol = CAST(symbol AS BLOB)",
        "chunks SET start_line = NULL",
    ],
)
def test_a_value_whose_type_a_wrong_byte_changed_has_the_index_rebuilt(workspace, notices, damage):
    write(workspace, SHOP)
    with closing(sqlite3.connect(index_codebase(".").folder / DATABASE)) as db, db:
        db.execute(f"UPDATE {damage}")
    assert "class ShoppingCart" in gather("ShoppingCart", workspace, tokens=2000).text
    assert sum("Rebuilding" in notice for notice in notices) == 1


def test_status_creates_nothing(workspace, home):
    write(workspace, SHOP)
    assert index_status(workspace) is None
    assert not list(home.iterdir()) and not (workspace / "chroma_db").exists()
    result = index_codebase(".")
    status = index_status(workspace)
    assert (status.folder, status.files, status.chunks, status.embedded) == (result.folder, 3, 6, 0)


def test_another_folder_can_be_named_and_bad_arguments_are_refused(workspace, tmp_path):
    write(tmp_path / "other", SHOP)
    assert (
        search_codebase("retry", 1, workspace=tmp_path / "other")[0].metadata["source"] == "shop/network.py"
    )
    assert not (workspace / "chroma_db").exists()
    with pytest.raises(SetupError, match="not a folder"):
        index_codebase("missing")
    with pytest.raises(SetupError, match="at least 1"):
        search_codebase("retry", k=0)


def test_chroma_is_not_imported_without_vectors(workspace):
    write(workspace, SHOP)
    code = "import sys; from app.services import retrieval; retrieval.retrieve_context('cart')"
    assert run_python(f"{code}; print('chromadb' in sys.modules)") == "False"
