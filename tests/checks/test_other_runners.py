"""Each runner for real. A test is skipped where its toolchain is absent."""

import json
import shutil
from pathlib import Path

import pytest

from app.project.checks import compare
from tests.support.project import detect_checks, run_check

pytestmark = pytest.mark.slow


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"needs {' and '.join(programs)}")


def walk_through(project, files, source, template, bodies, *, words, only=()):
    """A bug is reported, its fix is seen, and neither a syntax error nor an early exit passes."""
    buggy, fixed, exits = (template % body for body in bodies)
    root = project({**files, source: buggy})
    present = sorted(root.iterdir())
    check = detect_checks(root, [source])[0]
    before = run_check(check, root)
    if before.blocked or (before.could_not_run and "offline mode" in before.output):
        pytest.skip(f"its libraries are not downloaded: {before.could_not_run}")
    assert before.summary() == "1 passed, 1 failed", before.output
    assert all(word in before.failure_text() for word in words), before.failure_text()
    assert len(before.failure_text()) < 400

    after = run_check(check, project({source: fixed}), baseline=before, only=only)
    assert after.ok and compare(before, after).fixed == before.failing, after.output

    broken = run_check(check, project({source: fixed + " ) ("}))
    assert not broken.ok and not broken.could_not_run and broken.failure_text(), broken.output
    assert compare(broken, after).fixed

    gone = run_check(check, project({source: exits}), baseline=before)
    assert not gone.ok and not gone.passed, gone.output
    assert sorted(root.iterdir()) == present


JS_BODIES = ("(a, b) => a - b", "(a, b) => a + b", "process.exit(0)")


@needs("node")
def test_node_test(project):
    tests = """const { describe, it } = require("node:test");
const assert = require("node:assert");
const { add } = require("../sum.js");
describe("add", () => {
  it("adds", () => assert.strictEqual(add(2, 3), 5));
  it("keeps zero", () => assert.strictEqual(add(0, 0), 0));
});
"""
    files = {"package.json": '{"scripts": {"test": "node --test"}}', "test/sum.test.js": tests}
    words = ["test/sum.test.js::add > adds", "sum.test.js:5", "-1 !== 5"]
    walk_through(
        project, files, "sum.js", "exports.add = %s;", JS_BODIES, words=words, only=["test/sum.test.js"]
    )


@pytest.mark.parametrize(
    ("script", "words"),
    [
        pytest.param("jest", ["Expected: 5", "Received: -1"], marks=needs("jest")),
        pytest.param("vitest --globals", ["expected -1 to be 5"], marks=needs("vitest")),
        pytest.param("cross-env NODE_ENV=test jest --watch", ["Received: -1"], marks=needs("jest")),
        pytest.param("bun test", ["Expected: 5", "Received: -1"], marks=needs("bun")),
    ],
)
def test_jest_vitest_and_bun(project, script, words):
    tests = """const { add } = require("./sum.js");
test("adds", () => expect(add(2, 3)).toBe(5));
test("keeps zero", () => expect(add(0, 0)).toBe(0));
"""
    files = {"package.json": json.dumps({"scripts": {"test": script}}), "sum.test.js": tests}
    words = [*words, "sum.test.js:2"]
    walk_through(project, files, "sum.js", "exports.add = %s;", JS_BODIES, words=words, only=["sum.test.js"])


@needs("mocha")
def test_mocha(project):
    tests = """const assert = require("assert"), { add } = require("../sum.js");
describe("add", () => {
  it("adds", () => assert.strictEqual(add(2, 3), 5));
  it("keeps zero", () => assert.strictEqual(add(0, 0), 0));
});
"""
    files = {"package.json": '{"scripts": {"test": "mocha -R dot --bail"}}', "test/sum.js": tests}
    words = ["test/sum.js::add > adds", "test/sum.js:3", "-1 !== 5"]
    walk_through(project, files, "sum.js", "exports.add = %s;", JS_BODIES, words=words)


@needs("tsc", "eslint")
def test_tsc_and_eslint(project):
    files = {
        "package.json": "{}",
        "tsconfig.json": '{"compilerOptions": {"types": [], "lib": ["es5"]}}',
        "eslint.config.js": 'module.exports = [{ rules: { "no-unused-vars": "error" } }];',
        "a.ts": 'export const size: number = "big";',
        "b.js": "\nlet spare = 1;",
    }
    root = project(files)
    found = {check.kind: run_check(check, root).failure_text() for check in detect_checks(root)}
    assert found["lint"].startswith("b.js:2: 'spare'") and found["type"].startswith("a.ts:1: error TS2322")
    assert sorted(path.name for path in root.iterdir()) == sorted(files)


@needs("go")
def test_go(project):
    tests = """package sum
import "testing"
func TestAdd(t *testing.T) {
    t.Run("small", func(t *testing.T) {
        if got := Add(2, 3); got != 5 { t.Errorf("got %d, want 5", got) }
    })
}
func TestZero(t *testing.T) { if Add(0, 0) != 0 { t.Fail() } }
"""
    files = {"go.mod": "module example.com/m\ngo 1.18\n", "sum/sum_test.go": tests}
    template = 'package sum\nimport "syscall"\nvar exit = syscall.Exit\nfunc Add(a, b int) int { %s }\n'
    bodies = ("return a - b", "return a + b", "exit(0); return 0")
    words = ["TestAdd/small", "sum_test.go:5: got -1, want 5"]
    walk_through(project, files, "sum/sum.go", template, bodies, words=words, only=["sum/sum_test.go"])
    root = project({"sum/sum.go": template % "return []int{}[a]"})
    text = run_check(detect_checks(root)[0], root).failure_text()
    assert "sum/sum.go:4" in text and "index out of range" in text


@needs("cargo")
def test_cargo(project):
    template = """pub fn add(a: i32, b: i32) -> i32 { %s }
#[test]
fn adds() { assert_eq!(add(2, 3), 5); }
#[test]
fn keeps_zero() { assert_eq!(add(0, 0), 0); }
"""
    files = {"Cargo.toml": '[package]\nname = "sum"\nversion = "0.1.0"\nedition = "2021"\n'}
    bodies = ("a - b", "a + b", "std::process::exit(0)")
    walk_through(
        project, files, "src/lib.rs", template, bodies, words=["src/lib.rs:3", "left: -1", "right: 5"]
    )


@needs("cargo")
def test_cargo_writes_no_incremental_cache_that_a_stop_could_damage(project):
    manifest = '[package]\nname = "sum"\nversion = "0.1.0"\n'
    root = project(
        {"Cargo.toml": manifest, "src/lib.rs": "#[test]\nfn runs() {}\n", "target/CACHEDIR.TAG": ""}
    )
    assert run_check(detect_checks(root)[0], root).passed
    assert any(root.glob("target/debug/deps/sum-*")) and not any(root.glob("target/debug/incremental/*"))


@needs("cargo")
def test_a_rust_tests_id_names_its_file_and_tests_that_do_not_compile_are_an_error(project):
    inline = "#[cfg(test)]\nmod tests { #[test] fn works() {} }\n"
    root = project(
        {
            "Cargo.toml": '[workspace]\nmembers = ["sum"]\nresolver = "2"\n',
            "sum/Cargo.toml": '[package]\nname = "sum"\nversion = "0.1.0"\nedition = "2021"\n',
            "sum/src/lib.rs": f"pub mod deep;\n{inline}",
            "sum/src/deep/mod.rs": "pub mod add;",
            "sum/src/deep/add.rs": f"/// ```\n/// assert!(true);\n/// ```\npub fn one() {{}}\n{inline}",
            "sum/tests/outer.rs": "#[test] fn works() {}",
        }
    )
    [check] = detect_checks(root)
    assert sorted(run_check(check, root).passed) == [
        "sum/src/deep/add.rs::deep::add::one (doctest)",
        "sum/src/deep/add.rs::deep::add::tests::works",
        "sum/src/lib.rs::tests::works",
        "sum/tests/outer.rs::works",
    ]
    broken = run_check(check, project({"sum/tests/outer.rs": "use sum::two;\n#[test] fn works() { two() }"}))
    assert (broken.tests, broken.could_not_run) == ({check.command: "error"}, "")
    assert "sum/tests/outer.rs:1" in broken.failure_text()


JAVA_TEST = """package p;
import org.junit.jupiter.api.*;
public class SumTest {
    @Test public void adds() { Assertions.assertEquals(5, Sum.add(2, 3)); }
    @Test public void keepsZero() { Assertions.assertEquals(0, Sum.add(0, 0)); }
}
"""
POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>p</groupId><artifactId>sum</artifactId><version>1</version>
<dependencies><dependency>
  <groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>5.10.2</version>
</dependency></dependencies>
<build><plugins>
  <plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.1</version></plugin>
  <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.13.0</version></plugin>
  <plugin><artifactId>maven-surefire-plugin</artifactId><version>3.5.2</version></plugin>
</plugins></build></project>
"""
GRADLE = """plugins { id "java" }
repositories { mavenLocal() }
dependencies {
  testImplementation "org.junit.jupiter:junit-jupiter:5.10.2"
  testRuntimeOnly "org.junit.platform:junit-platform-launcher:1.10.2"
}
test { useJUnitPlatform() }
"""


@pytest.mark.skipif(
    not (Path.home() / ".m2/repository/org/junit/junit-bom/5.10.2").is_dir(), reason="needs JUnit"
)
@pytest.mark.parametrize(
    "build",
    [
        pytest.param({"pom.xml": POM}, marks=needs("mvn"), id="maven"),
        pytest.param({"build.gradle": GRADLE}, marks=needs("gradle"), id="gradle"),
    ],
)
def test_java(project, build):
    test = "src/test/java/p/SumTest.java"
    template = "package p;\npublic class Sum { public static int add(int a, int b) { %s } }\n"
    bodies = ("return a - b;", "return a + b;", "System.exit(0); return 0;")
    words = [f"{test}:4: in adds", "expected: <5> but was: <-1>"]
    # Offline, Maven says at once that a library is missing, with or without the sandbox.
    files = {**build, test: JAVA_TEST, ".mvn/maven.config": "--offline\n"}
    walk_through(project, files, "src/main/java/p/Sum.java", template, bodies, words=words, only=[test])
    root = project({"src/main/java/p/Sum.java": template % bodies[1]})
    [check] = detect_checks(root)
    assert sorted(run_check(check, root).passed) == [f"{test}::adds", f"{test}::keepsZero"]
    broken = run_check(check, project({test: JAVA_TEST.replace("Sum.add", "Sum.plus")}))
    assert (broken.tests, broken.could_not_run) == ({check.command: "error"}, "")


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
def test_a_script_that_would_watch_for_changes_runs_once(project):
    script = "if (process.env.CI === 'true') console.log('1 passed'); else setInterval(() => {}, 1000);"
    root = project({"package.json": '{"scripts": {"test": "node watch.js"}}', "watch.js": script})
    [check] = detect_checks(root)
    assert run_check(check, root).passed == ["npm test"]


@needs("node")
def test_a_coloured_stack_reads_the_same_as_a_plain_one(project):
    def failure(paint):
        tests = rf"""const error = new Error("too wide");
error.stack = error.stack.replace(/[^\s:()]+/g, "{paint}");
require("node:test").test("fails", () => {{ throw error; }});
"""
        root = project({"package.json": '{"scripts": {"test": "node --test"}}', "sum.test.js": tests})
        return run_check(detect_checks(root, ["sum.test.js"])[0], root).failure_text()

    plain = failure("$&")
    assert "sum.test.js:1" in plain
    assert failure(r"\x1b[35m$&\x1b[0m") == plain
