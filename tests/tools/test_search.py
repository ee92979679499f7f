import pytest

from app.project.index import browse
from app.project.index import grep as matching
from app.tools import find_files, grep, list_files, search_code
from tests.support.files import write

FILES = ["main.py", "src/Cart.py", "src/web/[id].tsx", "src/web/app.ts", "tests/test_cart.py"]


def test_a_small_folder_is_listed_to_its_full_depth(workspace):
    write(workspace, dict.fromkeys(FILES, ""))
    assert list_files.invoke({}).split() == FILES
    assert list_files.invoke({"path": str(workspace / "src/web")}).split() == FILES[2:4]


def test_a_large_folder_is_listed_one_level_at_a_time_and_says_how_to_go_on(workspace):
    write(workspace, {f"many/f{number}.py": "" for number in range(150)} | {"a.py": "", ".env": ""})
    assert list_files.func(".").splitlines() == ["many/", "a.py", "(list a subfolder to see its files)"]
    assert "use find_files" in list_files.func("many").splitlines()[100]
    assert "50 more files; narrow" in find_files.func("f*.py").splitlines()[100]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("cart", [1, 4]),
        ("*.py", [0, 1, 4]),
        ("**/*.py", [0, 1, 4]),
        ("test_*", [4]),
        ("./src/**/*.{ts,py}", [1, 3]),
        ("web/*", [2, 3]),
        ("[id].tsx", [2]),
        ("src\\web\\app", [3]),
    ],
)
def test_files_are_found_by_glob_or_part_of_a_name(workspace, pattern, expected):
    write(workspace, dict.fromkeys(FILES, ""))
    assert find_files.func(pattern).split() == [FILES[number] for number in expected]


@pytest.mark.parametrize(
    ("pattern", "lines"),
    [("area(w)", [1]), ("rows[0]", [2]), (r"^\s+return", [2]), ("def|rows", [1, 2]), ("DEF", [])],
)
def test_grep_takes_plain_text_or_a_regex(workspace, pattern, lines):
    source = ["def area(w):", "    return rows[0]"]
    write(workspace, {"a.py": "\r\n".join(source), "a.bin": b"def area(w)\0\1"})
    expected = [f"a.py:{line}:{source[line - 1]}" for line in lines]
    assert grep.func(pattern).splitlines() == (expected or ["No matches."])


@pytest.mark.parametrize(
    "pattern", ["area(", "*args", "[", "\\", "((a{9999}){9999}){9999}", "(" * 400 + ")" * 400]
)
def test_an_unusable_regex_is_searched_for_as_text(workspace, pattern):
    write(workspace, {"a.txt": f"x\n{pattern}\n"})
    first, note = grep.func(pattern).splitlines()
    assert first.startswith(f"a.txt:2:{pattern[:100]}")
    assert "plain text" in note


def test_a_catastrophic_regex_is_stopped(workspace, monkeypatch):
    monkeypatch.setattr(matching, "MATCH_SECONDS", 0.05)
    write(workspace, {"a.txt": "a" * 200 + "!\n"})
    assert "takes too long" in grep.invoke({"pattern": r"^(a|aa|a?a)+\1$"})


def test_a_search_that_runs_out_of_time_says_where(workspace, monkeypatch):
    monkeypatch.setattr(browse, "SEARCH_SECONDS", -1)
    write(workspace, {"a.txt": "x\n", "b.txt": "x\n"})
    assert grep.func("x").splitlines() == ["a.txt:1:x", "(time ran out in a.txt; grep a smaller folder)"]


def test_cut_matches_say_how_to_go_on(workspace):
    write(workspace, {"a.txt": "hit\n" * 70, "b.txt": "x" * 5000 + "hit\n"})
    *_, long_line, note = grep.func("hit").splitlines()
    assert long_line == f"b.txt:1:{'x' * 50}hit (characters 4951-5003 of 5003)"
    assert note == "(60 more matches in a.txt (60); grep one path, or narrow the pattern)"
    assert grep.func("hit", "a.txt").endswith(
        "(20 more matches; narrow the pattern, or read_file from start_line=51)"
    )


def test_grep_shows_no_line_of_a_private_key_and_says_so(workspace):
    write(workspace, {"notes.txt": "-----BEGIN PRIVATE " + "KEY-----\n" + "A" * 64})
    assert grep.func("A") == "No matches.\n(not searched: notes.txt: holds a private key)"


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("..", "outside"),
        ("out", "outside"),
        (".env", "secrets"),
        ("link.txt", "secrets"),
        ("node_modules", "ignored"),
        ("mian.py", "Is it main.py?"),
        ("x" * 5000, "x" * 100),
        ("a\0b", "control character"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_a_bad_path_is_refused_with_its_reason(workspace, path, reason):
    write(workspace, {".env": "hush", "node_modules/a.js": "hush", "main.py": "", "../secret.txt": "hush"})
    (workspace / "out").symlink_to("..")
    (workspace / "link.txt").symlink_to(".env")
    for result in (grep.invoke({"pattern": "hush", "path": path}), list_files.invoke({"path": path})):
        assert result.startswith("Refused: ")
        assert reason in result


def test_empty_and_many_line_patterns_are_refused(workspace):
    results = [
        grep.invoke({"pattern": ""}),
        grep.invoke({"pattern": "a\nb"}),
        find_files.invoke({"pattern": " "}),
    ]
    assert all(result.startswith("Refused: ") for result in [*results, search_code.invoke({"query": ""})])


def test_search_code_shows_the_part_that_matches_and_says_how_to_go_on(workspace):
    write(workspace, {"a.py": "def f():\n" + "    pass\n" * 40 + "    retry_limit = 3\n" + "    pass\n" * 40})
    result = search_code.invoke({"query": "retry limit"})
    assert "    retry_limit = 3" in result
    assert result.endswith("(part of lines 1-82; read_file gives the rest)")
    assert search_code.invoke({"query": "xylophone"}).startswith("Nothing matches")
