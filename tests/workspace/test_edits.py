import codecs
import json
import os
import random
import shutil
import subprocess

import pytest

from app.core.errors import ToolError
from app.project.workspace import describe, disk, edits
from app.project.workspace.diffs import unified_diff
from app.project.workspace.protected import has_protected_name
from tests.support.files import write

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links and modes")


def replaced(run, content, old, new, path="a.txt"):
    write(run.root, {path: content})
    run.apply(edits.replace_texts(run, path, [(old, new)]))
    return (run.root / path).read_bytes()


def written(run, path, content):
    run.apply(edits.write(run, path, content))
    return (run.root / path).read_bytes()


@pytest.mark.parametrize(
    ("content", "old", "new", "expected"),
    [
        (b"w=3\r\nh=4\r\nd=5\n", "w=3\nh=4", "w=3\nh=9", b"w=3\r\nh=9\r\nd=5\n"),
        (b"a\r\nb\nc\r\nd", "a\nb\nc\nd", "A\nb\nc\nD", b"A\r\nb\nc\r\nD"),
        (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
        (b"a\r\nb\r\n", "a\r\nb", "a\r\nx\r\nb", b"a\r\nx\r\nb\r\n"),
        (b"a\rb\r", "a\nb", "a\nx\nb", b"a\rx\rb\r"),
        (b"a\r\r\nb\rc\x0c\n", "b", "B", b"a\r\r\nB\rc\x0c\n"),
    ],
)
def test_line_endings_survive(run, content, old, new, expected):
    assert replaced(run, content, old, new) == expected


def test_one_byte_order_mark_throughout_and_the_model_never_sees_it(run):
    assert replaced(run, codecs.BOM_UTF8 + b"a=1\n", "a=1", "a=2", "a.py") == codecs.BOM_UTF8 + b"a=2\n"
    run.apply(edits.replace_texts(run, "a.py", [("a=2", "a=3")]))
    assert run.read_text("a.py") == "a=3\n"
    assert written(run, "a.py", "a=4\n") == codecs.BOM_UTF8 + b"a=4\n"
    assert written(run, "a.py", "\ufeffa=5\n") == codecs.BOM_UTF8 + b"a=5\n"


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("latin-1", "grüße"),
        ("gbk", "这是一个用来计算文件大小的设置"),
        ("shift_jis", "ファイルの大きさを設定する表"),
        ("cp1251", "размер файла в байтах"),
        ("utf-16", "grüße"),
        ("utf-16-le", "grüße"),
        ("utf-16-be", "grüße"),
        ("utf-32", "grüße"),
    ],
)
def test_other_encodings_are_shown_right_and_keep_their_bytes(run, encoding, words):
    text = f"# {words}\nsize=1\n"
    assert replaced(run, text.encode(encoding), "size=1", "size=2", "a.py") == text.replace("1", "2").encode(
        encoding
    )
    assert words in run.read_text("a.py")


def test_a_declared_encoding_is_used_and_what_it_cannot_hold_is_refused(run):
    assert replaced(run, b"# coding: koi8-r\nx = 'a'\n", "'a'", "'я'", "a.py").endswith(b"'\xd1'\n")
    with pytest.raises(ToolError, match="koi8-r, which cannot hold"):
        edits.replace_texts(run, "a.py", [("я", "語")])


def test_utf8_outranks_a_stale_declaration(run):
    content = "# coding: latin-1\nx = 'é'\n".encode()
    assert replaced(run, content, "'é'", "'éü'", "a.py") == content.replace("é".encode(), "éü".encode())


def test_a_stray_byte_in_utf8_survives_an_edit(run):
    content = "é è à\n".encode() + b"x \xff y\n"
    assert replaced(run, content, " y", " z") == content.replace(b"y", b"z")


@pytest.mark.parametrize(
    "text",
    ["open(f, encoding='latin-1')\n", "\x1b[31mred\x1b[0m\n", "é \x1b[0m\n", "a\x0cb\n", "y=i+ABCDEFGH;\n"],
)
def test_utf8_that_resembles_another_encoding_stays_utf8(run, text):
    assert replaced(run, f"{text}x=1\n".encode(), "x=1", "x='語'") == f"{text}x='語'\n".encode()


def test_an_edit_that_would_change_other_bytes_is_refused(run):
    # Windows has two codes for this character, and Python writes the other.
    content = "# ファイルの大きさを設定する表".encode("cp932") + b"\x87\x90\nsize=1\n"
    with pytest.raises(ToolError, match="would change other bytes"):
        replaced(run, content, "size=1", "size=2")


def test_under_a_guessed_encoding_only_known_characters_are_written(run):
    assert replaced(run, b"# B\xe4r\nx = 'a'\n", "'a'", "'Bär'") == b"# B\xe4r\nx = 'B\xe4r'\n"
    with pytest.raises(ToolError, match="which is a guess"):
        edits.replace_texts(run, "a.txt", [("x =", "ö =")])


def test_a_loose_match_keeps_the_tabs_and_says_so(run):
    write(run.root, {"Makefile": "all:\n\tcc  a.c\n\techo done\n"})
    changes = edits.replace_texts(
        run, "Makefile", [("all:\n    cc a.c\n", "all:\n    cc b.c\n    strip b\n")]
    )
    assert changes[0].after == "all:\n\tcc b.c\n\tstrip b\n\techo done\n"
    assert "loose" in describe(changes)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("x = 1\ny = 2", "x = 1\nif x:\n    y = 3", "    x = 1\n\n    if x:\n        y = 3\n"),
        ("x=1\n\ny=2\n", "x=1\n\ny=3\n", "    x = 1\n\n    y=3\n"),
        ("\tx = 1", "\tif a:\n\t\tx = 1", "    if a:\n        x = 1\n\n    y = 2\n"),
        ("x  = 1\n", "", "\n    y = 2\n"),
        ("x = 1", "if a:\n    x = 1", "    if a:\n        x = 1\n\n    y = 2\n"),
    ],
)
def test_new_lines_are_indented_as_the_file_is(run, old, new, expected):
    after = replaced(run, "def f():\n    x = 1\n\n    y = 2\n", old, new, "a.py")
    assert after.decode() == f"def f():\n{expected}"


@pytest.mark.parametrize(
    "marker",
    [
        "# ... other helpers as before ...",
        "// ... existing code ...",
        "/* rest of the file unchanged */",
        "<!-- … the rest stays the same … -->",
        "-- remaining code unchanged",
        "{/* ... keep the other components ... */}",
        "; (rest of the code)",
        "pass  # existing code here",
        "... rest of the file unchanged ...",
        "# ...",
        "    ...",
        "…",
        "[...]",
        "(...)",
        " * ...",
        '"""..."""',
    ],
)
def test_elided_code_is_refused(run, marker):
    write(run.root, {"a.txt": "one\ntwo\nthree\n"})
    with pytest.raises(ToolError, match="stands in for code"):
        edits.write(run, "a.txt", f"one\n{marker}\n")


@pytest.mark.parametrize(
    "line",
    ["def f(): ...", "# ... as before ...", "# The rest of the file is parsed later.", "x = [*rest]  # more"],
)
def test_stubs_plain_comments_and_old_markers_are_fine(run, line):
    write(run.root, {"a.py": "# ... as before ...\nx = 1\ny = 2\n"})
    assert written(run, "a.py", f"{line}\n") == f"{line}\n".encode()


@pytest.mark.parametrize("line", ["...(", "...[", "...rest,", "...)", "... print(x)", "Loading..."])
def test_dots_that_are_part_of_a_line_are_fine(run, line):
    write(run.root, {"a.txt": "one\ntwo\nthree\n"})
    assert written(run, "a.txt", f"{line}\n") == f"{line}\n".encode()


def test_a_new_stub_is_fine_since_nothing_is_lost(run):
    after = replaced(run, "x = 1\n", "x = 1", "x = 1\ndef f():\n    ...", "a.py")
    assert after == b"x = 1\ndef f():\n    ...\n"


def test_a_fence_is_content_in_markdown_and_a_wrapper_around_code(run):
    fenced = "```python\nx = 1\n```\n"
    assert written(run, "a.md", f"{fenced}\nand\n\n{fenced}") == f"{fenced}\nand\n\n{fenced}".encode()
    assert written(run, "a.py", fenced) == b"x = 1\n"


@pytest.mark.parametrize("old", ["x = 1", "x=1"])
def test_two_matches_are_refused_with_their_lines(run, old):
    with pytest.raises(ToolError, match="lines 1, 3"):
        replaced(run, "x = 1\ny = 2\nx = 1\n", old, "x = 2")


@pytest.mark.parametrize("old", ["def area(w, h):\n    return w - h", "def area(w, h):\n    returnw + h"])
def test_a_miss_answers_with_the_nearest_lines(run, old):
    with pytest.raises(ToolError, match=r"(?s)no such text.*31\| def area.*32\|     return w \+ h"):
        replaced(run, "pass\n" * 30 + "def area(w, h):\n    return w + h\n" + "pass\n" * 30, old, "x")


def test_a_miss_does_not_quote_a_secret(run):
    with pytest.raises(ToolError, match=r"no such text\.$"):
        replaced(run, "KEY=hunter2\n", "KEY=?", "KEY=1", ".env")


def test_escapes_are_repaired_only_when_the_raw_form_fails(run):
    assert written(run, "a.py", r'SEP = "\t\n"') == rb'SEP = "\t\n"'
    assert written(run, "b.py", r"def f():\n    return '\\n'\n") == b"def f():\n    return '\\n'\n"
    assert replaced(run, "a = 1\nb = 2\n", r"a = 1\nb = 2", r"a = 1\nb = 3", "c.py") == b"a = 1\nb = 3\n"
    assert replaced(run, "a = 1\n", "a = 1", r"a = 1\nb = 3", "d.py") == b"a = 1\nb = 3\n"
    assert replaced(run, "a = 1\n", "1", r"'x\ny'", "e.py") == b"a = 'x\\ny'\n"


@pytest.mark.parametrize("separator", ["| ", ": ", "\t"])
def test_copied_line_numbers_are_stripped_and_real_ones_kept(run, separator):
    old, new = (f"1{separator}if a:\n2{separator}    b = {n}\n" for n in (1, 2))
    assert replaced(run, "if a:\n    b = 1\n", old, new, "a.py") == b"if a:\n    b = 2\n"
    assert replaced(run, old, old, new) == new.encode()
    with pytest.raises(ToolError, match="no such text"):
        edits.replace_texts(run, "a.txt", [(f"7{separator}if a:", "x")])


@posix
def test_the_link_and_the_mode_survive(run):
    write(run.root, {"bin/go.sh": "echo 1\n"})
    (run.root / "bin/go.sh").chmod(0o750)
    (run.root / "go").symlink_to("bin/go.sh")
    run.apply(edits.replace_texts(run, "go", [("1", "2")]))
    assert (run.root / "go").is_symlink()
    assert (run.root / "bin/go.sh").read_text() == "echo 2\n"
    assert (run.root / "bin/go.sh").stat().st_mode & 0o777 == 0o750


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can edit another's file")
def test_the_owner_survives(run):
    write(run.root, {"a.txt": "1\n"})
    os.chown(run.root / "a.txt", 1234, 1234)
    written(run, "a.txt", "2\n")
    assert (run.root / "a.txt").stat().st_uid == 1234


def test_a_notebook_keeps_all_but_the_edited_source(run):
    cell = {"cell_type": "code", "id": "c1", "metadata": {}, "outputs": [{"text": "1"}], "source": ["x = 1"]}
    notebook = json.dumps({"cells": [cell], "metadata": {"kernel": "py"}}, indent=1)
    assert replaced(run, notebook, "x = 1", "x = 2", "a.ipynb") == notebook.replace("x = 1", "x = 2").encode()
    with pytest.raises(ToolError, match="is a notebook"):
        edits.write(run, "a.ipynb", json.dumps({"cells": [{"cell_type": "code", "source": ["x = 3"]}]}))


def test_a_file_that_was_not_read_in_full_is_not_overwritten(run):
    write(run.root, {"short.txt": "x\n" * 5, "long.txt": "x\n" * 100})
    run.mark_seen("short.txt", whole=False)
    for path in ("short.txt", "long.txt"):
        with pytest.raises(ToolError, match="not been read in full"):
            edits.write(run, path, "y\n")
        run.mark_seen(path, whole=True)
        assert written(run, path, "y\n" * 100) == b"y\n" * 100
        assert written(run, path, "z") == b"z\n"


def test_a_file_that_was_cut_from_the_prompt_counts_as_unread(run):
    write(run.root, {"a.txt": "x\n"})
    run.mark_seen("a.txt", whole=True)
    run.mark_unread("a.txt")
    with pytest.raises(ToolError, match="not been read in full"):
        edits.write(run, "a.txt", "y\n")


def test_an_edit_made_while_approval_waits_survives(run):
    write(run.root, {"a.txt": "1\n", "b.txt": "1\n"})
    changes = [*edits.write(run, "a.txt", "2\n"), *edits.write(run, "b.txt", "2\n")]
    write(run.root, {"b.txt": "mine\n"})
    with pytest.raises(ToolError, match=r"b\.txt was changed by someone else"):
        run.apply(changes)
    assert (run.read_text("a.txt"), run.read_text("b.txt")) == ("1\n", "mine\n")


def test_a_file_that_changed_since_it_was_read_is_not_replaced_or_deleted(run):
    write(run.root, {"a.py": "def f(): ...\n"})
    run.mark_seen("a.py", whole=True)
    write(run.root, {"a.py": "def f(): return 'mine'\n"})
    for attempt in (
        lambda: edits.write(run, "a.py", "x = 1\n"),
        lambda: edits.replace_symbol(run, "a.py", "f", "def f(): pass"),
        lambda: edits.delete(run, "a.py"),
    ):
        with pytest.raises(ToolError, match="changed since it was read"):
            attempt()


def test_broken_syntax_is_refused_unless_it_was_broken_before(run):
    with pytest.raises(ToolError, match=r"(?s)break the syntax.*line 2.*2\| y = \("):
        replaced(run, "x = 1\ny = 2\n", "2", "(", "a.py")
    assert run.read_text("a.py") == "x = 1\ny = 2\n"
    with pytest.raises(ToolError, match="break the syntax"):
        edits.write(run, "new.js", "function f( {")
    assert replaced(run, "x = (\ny = [\n", "(", "1", "b.py") == b"x = 1\ny = [\n"


def test_a_new_c_file_may_use_macros_that_the_grammar_cannot_read(run):
    code = "API_EXPORT STATIC_INLINE int CALL f(void) { EACH(int, x) { use(x) } }\n"
    assert written(run, "a.c", code) == code.encode()
    with pytest.raises(ToolError, match="break the syntax"):
        edits.write(run, "b.c", code[:-3])


@posix
@pytest.mark.parametrize(
    "path",
    ["../x", "{outside}/x", "out/x", "leak", "~/x", ".git/config", "sub/.GIT/hooks/x", "a\0b", "x" * 300],
)
def test_paths_outside_the_workspace_are_refused(run, path):
    (run.root / "out").symlink_to(run.root.parent)
    (run.root / "leak").symlink_to(run.root.parent / "x")
    with pytest.raises(ToolError):
        edits.write(run, path.format(outside=run.root.parent), "1")


def test_an_absolute_path_inside_works(run):
    assert edits.write(run, str(run.root / "d" / "a.txt"), "1")[0].path == "d/a.txt"


def test_our_own_state_is_off_limits_inside_a_workspace(run, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_HOME", str(run.root / "home"))
    with pytest.raises(ToolError, match="own files"):
        edits.write(run, "home/config/config.toml", "sandbox = 'off'")


@posix
@pytest.mark.parametrize(
    ("attempt", "reason"),
    [
        (lambda run: edits.replace_texts(run, "none", [("a", "b")]), "does not exist"),
        (lambda run: edits.replace_texts(run, "d", [("a", "b")]), "is a folder"),
        (lambda run: edits.replace_texts(run, "pipe", [("a", "b")]), "pipe or device"),
        (lambda run: edits.replace_texts(run, "loop", [("a", "b")]), "not a usable path|leads nowhere"),
        (lambda run: edits.replace_texts(run, "bin", [("a", "b")]), "binary"),
        (lambda run: edits.replace_texts(run, "huge", [("a", "b")]), "the limit is 20 MB"),
        (lambda run: edits.replace_texts(run, "d/a", [("", "b")]), "old_text is empty"),
        (lambda run: edits.replace_texts(run, "d/a", [("a", "a")]), "change nothing"),
        (lambda run: edits.replace_texts(run, "d/a", [("a", "\ud800")]), "cannot stand in a text file"),
        (lambda run: edits.write(run, "d/a/b", "x"), "one of its folders is a file"),
        (lambda run: edits.write(run, "e/", "x"), "names a folder"),
        (lambda run: edits.delete(run, "."), "is a folder"),
        (lambda run: edits.move(run, "bin", "d/a"), "exists already"),
    ],
)
def test_bad_requests_get_a_reason(run, attempt, reason):
    write(run.root, {"d/a": "a\n", "bin": b"\x89PNG\0\0\1", "huge": ""})
    os.truncate(run.root / "huge", disk.MAX_FILE_BYTES + 1)
    os.mkfifo(run.root / "pipe")
    (run.root / "loop").symlink_to("loop")
    with pytest.raises(ToolError, match=reason):
        attempt(run)


def test_protected_files():
    yes = [".github/workflows/ci.yml", ".gitlab-ci.yml", ".husky/pre-commit", "a/.env.local", "b/AGENTS.md"]
    no = [".env.example", "src/env.py", "src/hooks/useThing.ts", ".github/README.md"]
    assert [path for path in yes + no if has_protected_name(path)] == yes


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_can_apply_our_diffs(workspace):
    chance, patch, expected = random.Random(1), "", {}
    for number in range(300):
        lines = chance.choices(
            ["a\n", "b\n", "\n", "cc\n"], k=chance.choice([1, 5, 40, 40, 6000 * (number < 9)])
        )
        before = "".join(lines) + chance.choice(["", "end"])
        for _ in range(chance.randint(1, 4)):
            at = chance.randint(0, len(lines))
            lines[at : at + chance.randint(0, 2)] = chance.choices(
                ["x\n", "a\n", "y"], k=chance.randint(0, 2)
            )
        expected[f"f{number}"] = after = "".join(lines) + chance.choice(["", "end"])
        write(workspace, {f"f{number}": before})
        patch += unified_diff(f"f{number}", before, after) if before != after else ""
    subprocess.run(["git", "-c", "core.autocrlf=false", "apply"], input=patch.encode(), check=True)
    assert {path: (workspace / path).read_text() for path in expected} == expected
