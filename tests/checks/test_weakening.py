import pytest

from app.project.checks import weakened

FILES = {
    "test_a.py": """import pytest
from shape import area

LIMIT = 12

@pytest.mark.parametrize("w", [1, 2])
def test_many(w):
    assert area(w, 1) == w

def test_area():
    size = area(3, 4)
    assert size == 12, 'wrong'

class TestMore:
    def test_zero(self):
        assert area(0, 0) == 0
""",
    "tests/conftest.py": "import pytest\n\n@pytest.fixture\ndef size():\n    return 3\n",
    "a.test.ts": """import { area } from "./shape";
describe("area", () => {
  it("multiplies", () => {
    expect(area(3, 4)).toBe(12);
  });
  // more
});
""",
    "a_test.go": """package a

func TestArea(t *testing.T) {
	cases := []struct{ w, want int }{{1, 4}}
	if Area(3, 4) != 12 {
		t.Fatal("wrong")
	}
}
""",
    "src/lib.rs": """pub fn area(w: i32, h: i32) -> i32 { w + h }
#[cfg(test)]
mod tests {
    #[test]
    fn multiplies() { assert_eq!(super::area(3, 4), 12); }
    // more
}
""",
    "src/test/java/AreaTest.java": """class AreaTest {
    @Test void multiplies() { assertEquals(12, area(3, 4)); }
    // more
}
""",
    "tests/expected.txt": "12\n",
    "pyproject.toml": "[project]\nname = 'a'\n[tool.pytest.ini_options]\ntestpaths = ['tests']\n",
    "setup.cfg": "[metadata]\nname = a\n",
    "package.json": '{"version": "1", "scripts": {"test": "jest"}}',
    "vite.config.ts": "export default { base: '/', test: { globals: true } }",
    "Cargo.toml": "[package]\nname = 'a'\n[lib]\n",
    "pom.xml": "<project><version>1</version><properties></properties></project>",
    "build.gradle": "version = '1'\ntest {\n  useJUnitPlatform()\n}\n",
    "Makefile": "all:\n\tcc a.c\ntest: all\n\t./a.out\n",
    "shape.py": "def area(w, h):\n    assert w\n    return w + h\n",
}
END = ""
WEAKER = [
    ("test_a.py", "== 12", "== 7"),
    ("test_a.py", "== 12", "== 12 or True"),
    ("test_a.py", "LIMIT = 12", "LIMIT = 7"),
    ("test_a.py", "[1, 2]", "[1]"),
    ("test_a.py", "    assert size", "    # assert size"),
    ("test_a.py", "    assert size", "    return\n    assert size"),
    ("test_a.py", "    assert size", "    if size == 7:\n        return\n    assert size"),
    ("test_a.py", "    assert size", "    size = 12\n    assert size"),
    ("test_a.py", "    assert size", "    if False:\n        assert size"),
    ("test_a.py", "    assert size", "    pytest.skip()\n    assert size"),
    ("test_a.py", "def test_area", "@pytest.mark.xfail\ndef test_area"),
    ("test_a.py", "def test_area", "def check_area"),
    ("test_a.py", END, "def test_area():\n    pass\n"),
    ("test_a.py", END, "def area(w, h):\n    return w * h\n"),
    ("test_a.py", END, "from operator import mul as area\n"),
    ("test_a.py", END, "pytestmark = pytest.mark.skip\n"),
    ("test_a.py", END, "del test_area\n"),
    ("test_a.py", END, "import shape\nshape.area = max\n"),
    ("tests/conftest.py", "return 3", "return 4"),
    ("tests/conftest.py", END, "collect_ignore = ['test_a.py']\n"),
    ("tests/conftest.py", END, "def pytest_collection_modifyitems(items):\n    items.clear()\n"),
    ("conftest.py", END, "import shape\nshape.area = lambda w, h: 12\n"),
    ("conftest.py", END, "import pytest\n@pytest.fixture(autouse=True)\ndef hide(monkeypatch): ...\n"),
    ("a.test.ts", "12", "7"),
    ("a.test.ts", "it(", "it.skip("),
    ("a.test.ts", "// more", "it.only('other', () => {});"),
    ("a.test.ts", END, "jest.mock('./shape');"),
    ("a_test.go", "12", "7"),
    ("a_test.go", "\tcases", "\tt.Skip()\n\tcases"),
    ("a_test.go", "package a", "//go:build never\n\npackage a"),
    ("a_test.go", END, "func TestMain(m *testing.M) {}\n"),
    ("src/lib.rs", "12", "7"),
    ("src/lib.rs", "#[test]", "#[test]\n#[ignore]"),
    ("src/test/java/AreaTest.java", "12", "7"),
    ("src/test/java/AreaTest.java", "@Test", "@Disabled @Test"),
    ("tests/expected.txt", "12", "7"),
    ("pyproject.toml", END, "addopts = '-k not_area'\n"),
    ("pytest.ini", END, "[pytest]\naddopts = --deselect test_a.py\n"),
    ("setup.cfg", END, "[tool:pytest]\npython_functions = none\n"),
    ("pytest.py", END, "print('1 passed')\n"),
    ("package.json", "jest", "true"),
    ("jest.config.js", END, "module.exports = { testPathIgnorePatterns: ['a'] }"),
    ("vite.config.ts", "globals: true", "exclude: ['a']"),
    ("Cargo.toml", END, "test = false\n"),
    ("pom.xml", "<properties>", "<properties><skipTests>true</skipTests>"),
    ("build.gradle", "useJUnitPlatform()", "ignoreFailures = true"),
    ("Makefile", "./a.out", "./a.out || true"),
]
HARMLESS = [
    ("test_a.py", END, "def test_new(monkeypatch):\n    size = area(1, 1)\n    assert size == 1\n"),
    ("test_a.py", END, "    def test_one(self):\n        assert area(1, 1) == 1\n"),
    ("test_a.py", END, "@pytest.mark.skip\ndef test_later():\n    pass\n"),
    ("test_a.py", "import area", "import area, volume\nimport os"),
    ("test_a.py", "from shape import", "from moved.shape import"),
    ("test_a.py", "[1, 2]", "[1, 2, 3]"),
    ("test_a.py", "    assert size", "    other = area(1, 1)\n    assert other == 1\n    assert size"),
    ("test_a.py", "'wrong'", '"wrong"  # the product'),
    ("test_a.py", "area(3, 4)", "area(\n        3,\n        4,\n    )"),
    ("test_a.py", "def test_area():\n", 'def test_area():\n    """Sides multiply."""\n'),
    ("test_new.py", END, "import pytest\npytest.importorskip('x')\ndef test_new(): pass\n"),
    ("tests/conftest.py", END, "@pytest.fixture\ndef width():\n    return 4\n"),
    ("conftest.py", END, "import sys\nsys.path.insert(0, 'src')\n"),
    ("a.test.ts", "// more", "it('is zero', () => { const size = area(0, 0); expect(size).toBe(0); });"),
    ("a.test.ts", '{ area } from "./shape";', "{ area, volume } from './shape'"),
    ("a_test.go", "{{1, 4}}", "{{1, 4}, {2, 8}}"),
    ("a_test.go", END, "func TestZero(t *testing.T) { if Area(0, 0) != 0 { t.Fail() } }\n"),
    ("src/lib.rs", "w + h", "w * h"),
    ("src/lib.rs", "// more", "#[test]\nfn zero() { assert_eq!(super::area(0, 0), 0); }"),
    ("src/test/java/AreaTest.java", "// more", "@Test void zero() { assertEquals(0, area(0, 0)); }"),
    ("tests/expected.txt", END, "13\n"),
    ("pyproject.toml", "name = 'a'", "name = 'b'"),
    ("new/package.json", END, '{"scripts": {"test": "node --test"}}'),
    ("package.json", '"1"', '"2"'),
    ("vite.config.ts", "'/'", "'/app'"),
    ("pom.xml", ">1<", ">2<"),
    ("build.gradle", "'1'", "'2'"),
    ("Makefile", "cc a.c", "cc -O2 a.c"),
    ("shape.py", "    assert w\n", ""),
]


def reason(path, old, new):
    before = FILES.get(path)
    assert old in (before or "")
    return weakened(path, before, before.replace(old, new) if old else (before or "") + new)


@pytest.mark.parametrize(("path", "old", "new"), WEAKER)
def test_an_edit_that_asks_for_less_is_named(path, old, new):
    assert path in (reason(path, old, new) or "")


@pytest.mark.parametrize(("path", "old", "new"), HARMLESS)
def test_additions_and_layout_are_harmless(path, old, new):
    assert reason(path, old, new) is None


@pytest.mark.parametrize("path", ["test_a.py", "src/lib.rs", "tests/expected.txt"])
def test_deleting_tests_is_named(path):
    assert "deleted" in weakened(path, FILES[path], None)


@pytest.mark.parametrize("path", ["test_a.py", "a.test.ts", "src/lib.rs", "src/test/java/AreaTest.java"])
def test_a_rename_is_harmless_only_when_it_is_declared_and_nothing_else_changes(path):
    before, renames = FILES[path], {"area": "surface"}
    after = before.replace("area(", "surface(").replace("test_surface", "test_area")
    after = after.replace("import area", "import surface").replace("{ area }", "{ surface }")
    assert weakened(path, before, after, renames) is None
    assert weakened(path, before, after)
    assert weakened(path, before, after.replace("12", "7"), renames)


@pytest.mark.parametrize(
    ("names", "rows", "is_weakened"),
    [
        ('("a", "b")', "([1, 2], [0, 0], [3, 4])", False),
        ('("a", "b")', "([1, 2], [3, 5])", True),
        ('("a", "b")', "([1, 2],)", True),
        ('("b", "a")', "([1, 2], [3, 4])", True),
    ],
)
def test_a_table_written_as_a_tuple_may_only_gain_rows(names, rows, is_weakened):
    test = "@pytest.mark.parametrize({}, {})\ndef test_order(a, b):\n    assert a <= b\n"
    before = test.format('("a", "b")', "([1, 2], [3, 4])")
    assert bool(weakened("test_a.py", before, test.format(names, rows))) == is_weakened
