import shutil
import subprocess

import pytest

from app.core.errors import StorageError
from app.services.codebase_indexer import index_codebase
from app.services.retrieval import retrieve_context
from tests.index.support import SHOP, found, snapshot
from tests.support.files import write


def test_the_index_is_in_chroma_db_and_git_does_not_see_it(workspace, model):
    subprocess.run(["git", "init", "-q"], check=True)
    write(workspace, {"a.py": "x = 1\n"})
    assert index_codebase(".").folder.parent == workspace / "chroma_db"
    assert list((workspace / "chroma_db").rglob("chroma.sqlite3"))
    assert subprocess.check_output(["git", "status", "--short"], text=True) == "?? a.py\n"


def test_a_folder_with_no_project_yet_stays_empty_for_a_scaffolder(workspace, home, notices):
    assert index_codebase(".").folder.is_relative_to(home)
    assert not list(workspace.iterdir())
    write(workspace, {"a.py": "x = 1\n"})
    assert index_codebase(".").folder.parent == workspace / "chroma_db"
    (workspace / "a.py").unlink()
    index_codebase(".")
    assert not list(workspace.iterdir())
    assert not [notice for notice in notices if "index is kept" in notice]


def test_a_gitignore_that_came_with_the_repository_stays_as_it_is(workspace):
    write(workspace, SHOP | {"chroma_db/.gitignore": "*\n!.gitignore\n"})
    assert index_codebase(".").folder.parent == workspace / "chroma_db"
    assert (workspace / "chroma_db/.gitignore").read_text() == "*\n!.gitignore\n"


def test_another_programs_store_is_left_alone_and_that_is_said_once(workspace, home, model, notices):
    write(workspace, SHOP | {"chroma_db/chroma.sqlite3": "theirs"})
    before = snapshot(workspace)
    assert index_codebase(".").folder.is_relative_to(home)
    assert found("cart")[0] == "shop/cart.py"
    assert snapshot(workspace) == before
    assert ["did not write" in notice for notice in notices] == [True]


def test_data_that_arrives_later_moves_the_index_out_until_it_goes(workspace, home):
    write(workspace, SHOP)
    first = index_codebase(".").folder
    write(workspace, {"chroma_db/chroma.sqlite3": "theirs"})
    before = snapshot(workspace)
    moved = index_codebase(".").folder
    assert moved.is_relative_to(home)
    assert snapshot(workspace) == before
    shutil.rmtree(workspace / "chroma_db")
    assert index_codebase(".").folder == first
    assert not moved.exists()


def test_a_cloned_index_cannot_claim_to_be_ours(workspace, tmp_path, home):
    write(workspace, SHOP)
    index_codebase(".")
    clone = shutil.copytree(workspace, tmp_path / "clone")
    before = snapshot(clone)
    result = index_codebase(clone)
    assert result.folder.is_relative_to(home)
    assert result.updated == 3
    assert snapshot(clone) == before


@pytest.mark.parametrize("link", ["chroma_db", "chroma_db/.gitignore"])
@pytest.mark.parametrize("target", ["outside", "outside/missing"])
def test_a_link_is_never_followed(workspace, tmp_path, home, link, target):
    write(workspace, SHOP)
    (tmp_path / "outside").mkdir()
    (workspace / link).parent.mkdir(exist_ok=True)
    (workspace / link).symlink_to(tmp_path / target)
    assert index_codebase(".").folder.is_relative_to(home)
    assert not list((tmp_path / "outside").iterdir())


def test_a_file_named_chroma_db_is_left_alone(workspace, home):
    write(workspace, SHOP | {"chroma_db": "notes"})
    assert index_codebase(".").folder.is_relative_to(home)
    assert (workspace / "chroma_db").read_text() == "notes"


def test_a_read_only_workspace_is_searched_and_not_written(workspace, model, notices):
    write(workspace, SHOP)
    before = snapshot(workspace)
    workspace.chmod(0o555)
    try:
        assert "def total_price" in retrieve_context("total price")
    finally:
        workspace.chmod(0o755)
    assert snapshot(workspace) == before
    assert "read-only" in notices[0]


def test_an_unusable_state_folder_is_one_error(workspace, home):
    write(home, {"state": "a file"})
    with pytest.raises(StorageError, match="Cannot keep the index"):
        index_codebase(".")
