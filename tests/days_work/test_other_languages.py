"""Pins, citations, paths and search where no space marks a word's end, or a name has spaces."""

import unicodedata

import pytest

from app.frontends.web.markup import to_html
from app.project.index.pins import Pin, pins_in
from app.project.index.store import open_store
from app.project.workspace import Workspace
from app.services.citations import footnote
from app.services.codebase_indexer import search_hits
from tests.support.files import write
from tests.support.script import ACCEPT, DONE, call, plan, replace

CHAPTER, GUIDE = "文档/第3章.md", unicodedata.normalize("NFD", "ガイド.md")
COMMA = "\N{FULLWIDTH COMMA}"


@pytest.fixture
def files(project):
    names = (
        "src/tax.py",
        "src/net/client.py",
        "my docs/read me.md",
        CHAPTER,
        GUIDE,
        "Vue.js入门.md",
        "Makefile",
    )
    write(project, dict.fromkeys((*names, "one/same.py", "two/same.py"), "x = 1\ny = 2\n"))


def test_a_pin_inside_chinese_text_is_shown_and_a_missing_one_is_named(project, model, session):
    write(project, {".gitignore": "build/\n", "build/rates.txt": "rate 0.0725\n"})
    model.replies("是税率。")
    session.send("请解释@build/rates.txt里的数字和@build/gone.txt的内容")
    assert "rate 0.0725" in model.prompt("answer")
    assert "@build/gone.txt is not pinned: there is no such file" in session.text("notice")


@pytest.mark.parametrize(
    ("task", "pins"),
    [
        (f"比较@src/tax.py和@client.py{COMMA}谢谢", [Pin("src/tax.py"), Pin("src/net/client.py")]),
        ("@文档/第3章.md:1-2を見て", [Pin(CHAPTER, (1, 2))]),
        ("「@ガイド.md」と@Makefileを", [Pin(GUIDE), Pin("Makefile")]),
        ("读@Vue.js入门.md。再读@文档/里的文件", [Pin("Vue.js入门.md"), Pin(CHAPTER)]),
        ('读@"文档/第 3 章.md"', [Pin(CHAPTER)]),
        ("用@property装饰 josé@Makefile", []),
    ],
)
def test_a_pin_ends_where_the_real_name_does(files, project, task, pins):
    assert pins_in(project, task) == pins


@pytest.mark.parametrize(
    ("answer", "path", "words"),
    [
        (f"税率定义在src/tax.py:1{COMMA}值为7", "src/tax.py", "src/tax.py:1"),
        ("税率はsrc/tax.py:1にあります", "src/tax.py", "src/tax.py:1"),
        ("详见文档/第3章.md:1的说明", CHAPTER, "文档/第3章.md:1"),
        ("见 文档/第 3 章.md:1", CHAPTER, "文档/第 3 章.md:1"),
        ("It is in client.py:1.", "src/net/client.py", "client.py:1"),
        ("It is in `net/client.py:1`.", "src/net/client.py", "<code>net/client.py:1</code>"),
        ("It is in my docs/read me.md:1.", "my docs/read me.md", "my docs/read me.md:1"),
    ],
)
def test_a_real_citation_is_a_link(files, project, model, session, answer, path, words):
    model.replies(answer)
    session.send("Where is it?")
    assert session.text("message") == answer
    html = to_html(answer, project).replace(' rel="noopener noreferrer"', "")
    assert f'data-path="{path}" data-start="1">{words}</a>' in html


@pytest.mark.parametrize(
    ("answer", "missing"),
    [
        ("定义在src/gone.py:1里", "src/gone.py:1"),
        ("In wrong/client.py:1.", "wrong/client.py:1"),
        ("In client.py:700.", "src/net/client.py:700"),
    ],
)
def test_an_invented_citation_is_still_named(files, project, answer, missing):
    assert footnote(Workspace(project), answer, []) == f"\n\nNot found in this project: {missing}"


def test_a_name_that_two_files_have_is_neither_a_link_nor_missing(files, project):
    assert "<a" not in to_html("same.py:1", project) and not footnote(Workspace(project), "same.py:1", [])


@pytest.mark.parametrize(("written", "real"), [("文档/第 3 章.md", CHAPTER), ("ガイド.md", GUIDE)])
def test_a_path_that_differs_by_spaces_or_unicode_form_is_the_real_file(
    files, project, model, session, written, real
):
    before = set((project / real).parent.glob("*.md"))
    read, rewrite = call("read_file", path=written), call("write_file", path=written, content="新\n")
    model.replies(plan(written), read, rewrite, DONE, ACCEPT)
    assert session.send("改写").changed_files == [real]
    assert (project / real).read_text() == "新\n" and set((project / real).parent.glob("*.md")) == before


def test_a_file_can_still_be_renamed_to_drop_its_space(files, project, model, session):
    old, new = "my docs/read me.md", "my docs/readme.md"
    model.replies(plan(old, new), call("move_file", path=old, new_path=new), DONE, ACCEPT)
    session.send("Drop the space")
    assert [each.name for each in (project / "my docs").iterdir()] == ["readme.md"]
    assert "beyond the plan" not in session.text("notice")


TEXTS = {
    "fees.py": "# 计算订单的运费并调用roundUp函数\ndef f():\n    return 1\n",
    "docs/a.md": "消費税を計算します。\n",
    "docs/b.md": "ユーザーのパスワードを再設定する。\n",
    "docs/退货流程.md": "Steps.\n",
}


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("运费在哪里计算", "fees.py"),
        ("roundUp", "fees.py"),
        ("哪里用了round", "fees.py"),
        ("税はどこ", "docs/a.md"),
        ("ﾊﾟｽﾜｰﾄﾞ", "docs/b.md"),
        ("退货", "docs/退货流程.md"),
    ],
)
def test_search_finds_a_word_inside_chinese_or_japanese_text(project, model, query, path):
    write(project, TEXTS)
    assert search_hits(query, 1, workspace=project)[0].path == path


def test_an_index_of_an_earlier_release_gains_those_words(project, model):
    write(project, TEXTS)
    search_hits("x", 1, workspace=project)
    with open_store(project) as store:
        store.db.execute("DELETE FROM meta WHERE key = 'words'")
        store.db.execute("UPDATE chunk_words SET parts = ''")
        store.db.execute("UPDATE file_words SET text = '未分'")
    assert [hit.path for hit in search_hits("运费", 1, workspace=project)] == ["fees.py"]


MAKEFILE = "all:\n\tcc a.c\n"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("cc a.c", "cc a.c\n    strip a", "all:\n\tcc a.c\n\tstrip a\n"),
        ("all:\ncc a.c", "all:\n  X=1 ./pre\ncc a.c", "all:\n\tX=1 ./pre\n\tcc a.c\n"),
        ("\tcc a.c\n", "\tcc a.c\n\nclean:\n    rm a\n", "all:\n\tcc a.c\n\nclean:\n\trm a\n"),
        ("a.c\n", "a.c \\\n    b.c\n", "all:\n\tcc a.c \\\n    b.c\n"),
        ("a.c\n", "a.c\nifdef D\n  F += -g\nendif\n", "all:\n\tcc a.c\nifdef D\n  F += -g\nendif\n"),
        ("a.c\n", "a.c\ndefine T\nUse:\n  make\nendef\n", "all:\n\tcc a.c\ndefine T\nUse:\n  make\nendef\n"),
    ],
)
def test_a_new_recipe_line_gets_its_tab_and_no_other_line_does(project, model, session, old, new, expected):
    write(project, {"Makefile": MAKEFILE})
    model.replies(plan("Makefile"), replace("Makefile", old, new), DONE, ACCEPT)
    session.send("Add it")
    assert (project / "Makefile").read_text() == expected
