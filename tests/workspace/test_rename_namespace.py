from app.tools import rename_symbol
from tests.support.files import write

FILES = {
    "util.ts": "export namespace util {\n  export const same = (a) => a;\n  same(0);\n}\nutil.same(1);\n",
    "index.ts": 'export * from "./util.js";\n',
    "plain.ts": 'import { other, util } from "./util.js";\nutil.same(2);\n',
    "alias.ts": 'import { util as u } from "./index";\nu.same(3);\n',
    "whole.ts": 'import * as z from "./index";\nz.util.same(4);\n',
}
STRANGER = 'import { util } from "some-package";\nutil.same(5);\n'


def test_a_member_of_a_typescript_namespace_is_renamed_wherever_the_namespace_is_imported(workspace):
    write(workspace, FILES | {"stranger.ts": STRANGER})
    result = rename_symbol.invoke({"path": "util.ts", "name": "util.same", "new_name": "equal"})
    expected = {path: text.replace("same", "equal") for path, text in FILES.items()}
    assert {path: (workspace / path).read_text() for path in FILES} == expected
    assert (workspace / "stranger.ts").read_text() == STRANGER and "stranger.ts" in result


def test_a_package_of_the_workspace_is_followed_by_its_name(workspace):
    files = {
        "libs/geo/src/index.ts": "export function area() {}\n",
        "site/page.ts": 'import { area } from "@team/geo";\narea();\n',
        "libs/geo/src/check.ts": 'import * as geo from "@team/geo/index.js";\ngeo.area();\n',
    }
    write(workspace, files | {"libs/geo/package.json": '{"name": "@team/geo"}', "package.json": "[]"})
    rename_symbol.invoke({"path": "libs/geo/src/index.ts", "name": "area", "new_name": "size"})
    assert {path: (workspace / path).read_text() for path in files} == {
        path: text.replace("area", "size") for path, text in files.items()
    }
