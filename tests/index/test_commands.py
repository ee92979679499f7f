import json
import re
import sys

import pytest

from app.core.errors import SetupError
from app.frontends.cli.index import index, search
from tests.index.support import REPOSITORY, SHOP, functions
from tests.support.files import write


def test_index_reports_what_it_did_and_skipped(workspace, model, capsys):
    write(workspace, SHOP | {"a.bin": b"\0\1"})
    assert index(workspace, {}) == 0
    assert capsys.readouterr().out.splitlines() == [
        "Indexed 3 files in 6 chunks: 3 updated, 0 removed. 6 chunks have vectors.",
        "Skipped (binary): a.bin",
    ]


def test_progress_is_logged_with_the_time_left_where_there_is_no_terminal(
    workspace, model, capsys, monkeypatch
):
    monkeypatch.setattr("app.frontends.cli.index.LOG_SECONDS", 0)
    write(workspace, {"a.py": functions("item", 40)})
    index(workspace, {})
    assert re.search(r"Embedding: \d+ of 40, \d+:\d\d:\d\d left", capsys.readouterr().err)


def test_json_results_are_alone_on_stdout(workspace, capsys):
    write(workspace, SHOP)
    assert search(workspace, {}, "backoff", 1, True) == 0
    printed = capsys.readouterr()
    place = {"path": "shop/network.py", "start_line": 4, "end_line": 5}
    assert json.loads(printed.out) == [place | {"score": 1, "symbol": "fetchWithBackoff"}]
    assert printed.err.count("words alone") == 1


def test_results_show_the_matching_lines_with_their_numbers_and_no_control_code(workspace, capsys):
    write(workspace, {"a.md": "filler\n" * 30 + "[red]needle \x1b[2J\n" + "filler\n" * 30})
    search(workspace, {}, "needle", 5, False)
    printed = capsys.readouterr().out
    assert printed.startswith("a.md:1-61  1.00\n")
    assert "    31  [red]needle \\x1b[2J\n" in printed
    assert "(53 more lines" in printed


def test_an_empty_query_is_a_usage_error(workspace):
    with pytest.raises(SetupError, match="empty"):
        search(workspace, {}, " ", 5, False)


def test_a_home_folder_is_not_indexed_with_nobody_to_ask(workspace, monkeypatch, capsys):
    write(workspace, SHOP)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(workspace))
    assert index(workspace, {}) == search(workspace, {}, "cart", 5, False) == 3
    assert "home folder" in capsys.readouterr().err
    assert not (workspace / "chroma_db").exists()
    assert index(workspace, {}, yes=True) == 0


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.slow
def test_a_terminal_is_asked_then_shown_progress_and_highlights(workspace, model, monkeypatch):
    import pexpect

    write(workspace, {"a.py": functions("item", 40) + "needle = 1\n"})
    for name, value in {"HOME": workspace, "PYTHONPATH": REPOSITORY, "TERM": "xterm"}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.delenv("NO_COLOR", raising=False)
    code = "from pathlib import Path; from app.frontends.cli.index import index, search\n"
    code += "index(Path.cwd(), {}); search(Path.cwd(), {}, 'needle', 1, False)"
    with pexpect.spawn(sys.executable, ["-P", "-c", code], encoding="utf-8", timeout=120) as terminal:
        terminal.expect_exact("Index it? [y/N]")
        terminal.sendline("y")
        terminal.expect(r"Embedding.*/41.*left")
        terminal.expect_exact("41 chunks have vectors")
        terminal.expect(r"\x1b\[1;4[;\d]*mneedle")
        assert terminal.expect(pexpect.EOF) == 0
