import subprocess
import sys

import pytest

from app.core.errors import ToolError
from app.project.workspace import describe, edits, undo
from tests.support.files import write


def check(run, marked, path, name, new_name="Fresh"):
    """Rename in files where `§` stands for each use that must change. Returns the doubtful places."""
    old = name.rpartition(".")[2]
    write(run.root, {file: text.replace("§", old) for file, text in marked.items()})
    changes = edits.rename_symbol(run, path, name, new_name)
    run.apply(changes)
    assert {file: run.read_text(file) for file in marked} == {
        file: text.replace("§", new_name) for file, text in marked.items()
    }
    return [line.split(": ")[0] for line in describe(changes).split("\n")[1:]]


def test_python_package_follows_every_form_of_import(run):
    files = {
        "src/geo/shapes.py": "def §(w):\n    '''area of é'''\n    return w and §(w - 1)  # area\n",
        "src/geo/__init__.py": "from .shapes import §\n\n__all__ = ['§']\n",
        "src/geo/star.py": "from geo.shapes import *\n\nprint(§(1))\n",
        "src/geo/deep/x.py": "from .. import shapes\nfrom ..shapes import § as a\n\nshapes.§(a(1))\n",
        "src/main.py": "import geo.shapes\nimport geo.star as s\nimport geo.deep.x\n"
        "from geo import (\n    §,\n)\n"
        "print(geo.shapes.§(1), s.§(1), geo.§(2), f'{§(1)}', dict(area=§))\n",
        "src/late.py": "def f():\n    from geo import §\n    return §\n",
    }
    assert check(run, files, "src/geo/shapes.py", "area") == []
    subprocess.run([sys.executable, "main.py"], cwd=run.root / "src", check=True, capture_output=True)


def test_python_namesakes_are_listed_and_left(run):
    files = {
        "shapes.py": "def §(): ...\ndef f(area):\n    return area\n"
        "class A:\n    def area(self):\n        §()\n",
        "other.py": "def area(): ...\narea()\n",
        "use.py": "from other import area\nimport shapes\nthing.area\npatch('shapes.area')\nshapes.§()\n",
    }
    assert check(run, files, "shapes.py", "area") == [
        *("other.py:1", "other.py:2", "shapes.py:2", "shapes.py:3", "shapes.py:5"),
        *("use.py:1", "use.py:3", "use.py:4"),
    ]


def test_a_function_named_like_its_module_leaves_the_module_name(run):
    files = {
        "area.py": "def §(): ...\n",
        "use.py": "from area import §\n§()\n",
        "b.py": "import area\narea.§()\n",
    }
    check(run, files, "area.py", "area")


def test_quoted_python_types_follow_their_class(run):
    text = 'class §:\n    "A Box."\n    def f(self, kind: Literal["Box"]) -> "list[§] | §": ...\n'
    assert check(run, {"a.py": text}, "a.py", "Box") == ["a.py:3"]


def test_a_constant_is_renamed(run):
    files = {"a.py": "§ = 3\ndef f():\n    global §\n    § = 4\n", "b.py": "from a import §\nprint(§)\n"}
    assert check(run, files, "a.py", "LIMIT") == []


def test_a_nested_function_is_renamed_only_where_it_is_visible(run):
    files = {"a.py": "def f():\n    def §(): ...\n    §()\ndef g():\n    inner()\n"}
    assert check(run, files, "a.py", "f.inner") == ["a.py:5"]


def test_a_method_changes_where_the_receiver_is_plainly_its_class(run):
    files = {
        "box.py": "class Box:\n    def §(self):\n        return self.§()\n"
        "class Bag:\n    def size(self):\n        return self.size()\n",
        "use.py": "from box import Box\nb = Box()\nb.§()\nBox().§()\ndef f(c: Box):\n    c.§()\n"
        "def g(b):\n    b.size()\n",
    }
    assert check(run, files, "box.py", "Box.size") == ["box.py:5", "box.py:6", "use.py:8"]


def test_a_python_method_is_followed_through_inferred_types_and_subclasses(run):
    files = {
        "box.py": "class Box:\n    @property\n    def §(self): ...\n    @§.setter\n    def §(self, n): ...\n"
        "def make():\n    return Box()\n",
        "use.py": "from box import Box, make\n'é', make().§\n"
        "class Big(Box):\n    def f(self):\n        self.§\n",
    }
    assert check(run, files, "box.py", "Box.size") == []


def test_a_short_python_name_is_renamed_in_sixty_files_outside_its_source_folder(run):
    files = {f"tests/use{n}.py": "from geo.shapes import §\n§()\n" for n in range(60)}
    files |= {"src/geo/__init__.py": "", "src/geo/shapes.py": "def §(): ...\n"}
    assert check(run, files, "src/geo/shapes.py", "ar") == []


def test_25_typescript_files_change_in_one_step_and_one_undo(run):
    files = {
        f"src/use{n}.ts": f'import {{ § }} from "./lib{"/shapes.js" * (n % 2)}";\n§({n});\n'
        for n in range(20)
    }
    files |= {
        "src/lib/shapes.ts": "export function §(w: string): void;\nexport function §(w: any) {}\n",
        "src/lib/index.ts": 'export * from "./shapes";\n',
        "src/again.ts": 'export { § } from "./lib";\nexport { § as other } from "./lib";\n',
        "src/space.ts": 'import * as s from "./again";\ns.§(1);\ntype T = typeof s.§;\n',
        "src/view.tsx": 'import { § as a } from "@/lib/shapes";\nconst v = <b area={a(1)} />;\n',
    }
    assert check(run, files, "src/lib/shapes.ts", "area") == []
    assert len(undo(run.root).files) == 24


def test_shorthand_keys_and_packages_keep_their_names(run):
    write(run.root, {"a.ts": "export const area = () => 1;\nconst o = { area };\no.area();\n"})
    write(run.root, {"b.ts": 'import { area } from "geometry";\narea();\n'})
    run.apply(edits.rename_symbol(run, "a.ts", "area", "fresh"))
    assert run.read_text("a.ts") == "export const fresh = () => 1;\nconst o = { area: fresh };\no.area();\n"
    assert [change.path for change in run.changes()] == ["a.ts"]


CASES = {
    "commonjs": (
        "area",
        {
            "a.js": "function §() {}\nmodule.exports = { § };\nexports.§ = §;\n",
            "b.js": "const { § } = require('./a');\nconst a = require('./a.js');\n§(a.§);\n",
            "c.js": "const { §: mine } = require('./a');\nmine(require('./a').§);\n",
        },
    ),
    "component": (
        "Card",
        {
            "a.jsx": "export default function §() { return null; }\n",
            "b.jsx": "import § from './a';\nconst x = <§ a='1'>Card</§>;\n",
        },
    ),
    "typescript type": (
        "Shape",
        {
            "a.ts": "export interface § { next?: § }\n",
            "b.ts": "import type { § } from './a';\nclass A implements § {}\nlet all: Array<§>;\n",
        },
    ),
    "typescript method": (
        "Box.size",
        {
            "a.ts": "export class Box {\n  §() { return this.§(); }\n}\n",
            "b.ts": "import { Box } from './a';\nconst b = new Box();\nb.§();\n"
            "function f(c: Box) { c?.§(); }\n",
        },
    ),
    "go": (
        "Area",
        {
            "geo/a.go": "package geo\n\nfunc §() int { return 1 }\n",
            "geo/b.go": "package geo\n\ntype T struct{ Area int }\n\nvar x = §()\n",
            "main.go": 'package main\n\nimport "m/geo"\n\nfunc main() { geo.§() }\n',
        },
    ),
    "go method": (
        "Box.Size",
        {
            "a.go": "package a\n\nfunc (b *Box) §() int { return b.§() }\n",
            "b.go": "package a\n\nfunc f() {\n\tb := &Box{}\n\tb.§()\n}\n",
        },
    ),
    "rust": (
        "Shape",
        {
            "src/geo.rs": "pub struct §;\nimpl § { fn new() -> § { § } }\n",
            "src/main.rs": "mod geo;\nuse geo::{§};\nfn main() { let s: geo::§ = §::new(); }\n",
        },
    ),
    "java method": (
        "Box.size",
        {
            "Box.java": "class Box {\n  int §() { return §() + this.§(1); }\n"
            "  int §(int n) { return n; }\n}\n",
            "Use.java": "class Use {\n  int f(Box b) { return b.§() + new Box().§(); }\n}\n",
        },
    ),
    "c": (
        "area",
        {
            "a.c": '#include "a.h"\nint *§(int w) { return §(w); }\n',
            "a.h": "int *§(int w);\n",
            "b.c": "int main(void) { return *§(1); }\n",
        },
    ),
    "c++ class": (
        "Box",
        {
            "a.hpp": "class § {\n  §();\n  ~§();\n  int size(const § &other);\n};\n",
            "a.cpp": "§::§() {}\nint §::size(const § &other) { § b; return 1; }\n",
        },
    ),
    "c++ method": (
        "Box.size",
        {"a.cpp": "int Box::§() { return §(); }\n", "a.hpp": "class Box {\n  int §();\n};\n"},
    ),
    "ruby": (
        "Box",
        {"a.rb": "module Geo\n  class §\n  end\nend\n", "b.rb": "Geo::§.new\nclass B < §\nend\n"},
    ),
    "php": (
        "Box",
        {
            "a.php": "<?php\nnamespace App\\Geo;\nclass § {}\n",
            "b.php": "<?php\nuse App\\Geo\\§;\n$Box = new §();\n§::make();\n",
        },
    ),
}


@pytest.mark.parametrize(("name", "files"), CASES.values(), ids=CASES)
def test_each_language(run, name, files):
    assert check(run, files, next(iter(files)), name) == []


def test_a_name_from_another_crate_is_left(run):
    files = {
        "src/a.rs": "pub struct §;\n",
        "src/b.rs": "use std::io::Error;\nfn f(e: Error, g: fmt::Error) {}\n",
    }
    assert check(run, files, "src/a.rs", "Error") == ["src/b.rs:1", "src/b.rs:2"]


def test_a_java_class_takes_its_file_along(run):
    write(run.root, {"p/Box.java": "package p;\npublic class Box { Box() {} }\n"})
    write(run.root, {"q/Use.java": "import p.Box;\nclass Use { Box b = new Box(); }\n"})
    run.apply(edits.rename_symbol(run, "p/Box.java", "Box", "Bag"))
    assert not run.exists("p/Box.java")
    assert run.read_text("p/Bag.java") == "package p;\npublic class Bag { Bag() {} }\n"
    assert run.read_text("q/Use.java") == "import p.Bag;\nclass Use { Bag b = new Bag(); }\n"


@pytest.mark.parametrize(
    ("name", "new_name", "reason"),
    [
        ("area", "taken", "uses the name taken already"),
        ("area", "w", "uses the name w already"),
        ("area", "class", "break the syntax"),
        ("area", "a b", "one identifier"),
        ("area", "area", "differs from the old"),
        ("absent", "x", "does not define absent"),
        ("", "x", "does not define"),
    ],
)
def test_a_rename_that_cannot_be_right_is_refused(run, name, new_name, reason):
    write(run.root, {"a.py": "def area(): ...\ndef taken(w):\n    return area()\n"})
    with pytest.raises(ToolError, match=reason):
        edits.rename_symbol(run, "a.py", name, new_name)


def test_a_local_variable_elsewhere_does_not_block_the_new_name(run):
    check(run, {"a.py": "def §(): ...\ndef f(Fresh):\n    return Fresh\n"}, "a.py", "area")
