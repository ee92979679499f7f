"""Random edits, undos and redos, checked against a model that shares no code with the product.

A file is modelled as lines with their endings, and history as whole snapshots.
"""

import codecs
import itertools
import random
from dataclasses import dataclass, replace
from pathlib import Path

from app.project.workspace import Workspace, edits, redo, undo

# Encoding, byte order mark, and words that it can hold.
FORMATS = [
    ("utf-8", b"", ["plain", "grüße", "語", "😀", "a\u2028b", "\x0c", "\\n", "12| "]),
    ("utf-8", codecs.BOM_UTF8, ["plain", "é", "語"]),
    ("utf-16-le", codecs.BOM_UTF16_LE, ["plain", "語", "😀", "\u0a0d"]),
    ("utf-16-be", codecs.BOM_UTF16_BE, ["plain", "語", "😀"]),
    ("utf-32-le", codecs.BOM_UTF32_LE, ["plain", "😀"]),
    ("latin-1", b"", ["grüße", "été", "\x81\x8d"]),
    ("cp1251", b"", ["размер", "файл"]),
    ("gbk", b"", ["大小", "文件设置", "丂"]),
    ("shift_jis", b"", ["表", "ソース", "ｶﾅ", "大きさ"]),
]
CASES_A_HISTORY = 5
ENDINGS = [["\n"], ["\r\n"], ["\r"], ["\n", "\r\n"]]
PATHS = ["a.txt", "b.cfg", "d/c.txt", "d/e/f.txt", "ü x/g.txt"]


@dataclass(frozen=True)
class File:
    form: tuple
    lines: tuple[tuple[str, str], ...]
    """Each line starts with a tag that no other has, and has its own ending."""

    @property
    def data(self) -> bytes:
        encoding, mark, _ = self.form
        return mark + "".join(text + ending for text, ending in self.lines).encode(encoding)

    @property
    def is_unicode(self) -> bool:
        """Other encodings can only be guessed, so edits to them quote and write ASCII alone."""
        return self.form[0].startswith("utf")

    @property
    def endings(self) -> set[str]:
        return {ending for _, ending in self.lines} - {""}


def view(lines) -> str:
    return "".join(text + "\n" * bool(ending) for text, ending in lines)


def data(file: File | None) -> bytes | None:
    return file and file.data


class History:
    """Cases that share a workspace. A case is a run of edits, and the undos, redos and saves after it."""

    def __init__(self, seed: int, root: Path) -> None:
        self.seed, self.root, self.chance = seed, root, random.Random(seed)
        self.tags = (f"<{number}>" for number in itertools.count())
        self.files: dict[str, File] = {}
        self.done: list[tuple[dict, dict]] = []
        self.undone: list[tuple[dict, dict]] = []
        self.steps = 0

    def play(self) -> int:
        """Returns the number of states that were compared byte for byte."""
        for path in self.chance.sample(PATHS, 2):
            self.user_saves(path)
        for number in range(CASES_A_HISTORY):
            self.run(Workspace(self.root, f"run-{number}"))
            for _ in range(self.chance.randint(0, 2)):
                self.chance.choice([self.undo, self.undo, self.redo, self.redo, self.user_saves])()
        while self.done:
            self.undo()
        return self.steps

    def compare(self) -> None:
        self.steps += 1
        found = {
            f.relative_to(self.root).as_posix(): f.read_bytes() for f in self.root.rglob("*") if f.is_file()
        }
        assert found == {path: file.data for path, file in self.files.items()}, f"seed {self.seed}"

    def line(self, words) -> str:
        return " ".join([next(self.tags), *self.chance.choices(words, k=self.chance.randint(0, 2))])

    def new_file(self, form, endings) -> File:
        lines = [(self.line(form[2]), self.chance.choice(endings)) for _ in range(self.chance.randint(2, 7))]
        lines[-1] = (lines[-1][0], self.chance.choice([lines[-1][1], ""]))
        return File(form, tuple(lines))

    def user_saves(self, path: str | None = None) -> None:
        path = path or self.chance.choice(PATHS)
        self.files[path] = self.new_file(self.chance.choice(FORMATS), self.chance.choice(ENDINGS))
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(self.files[path].data)

    def run(self, workspace: Workspace) -> None:
        before = dict(self.files)
        for _ in range(self.chance.randint(1, 3)):
            position, earlier = workspace.position(), dict(self.files)
            workspace.apply(self.change(workspace, self.chance.choice([*PATHS, *self.files, *self.files])))
            self.compare()
            if self.chance.random() < 0.15:
                assert workspace.rewind(position) == []
                self.files = earlier
                self.compare()
        changed = [path for path in sorted(PATHS) if data(before.get(path)) != data(self.files.get(path))]
        assert [change.path for change in workspace.changes()] == changed, f"seed {self.seed}"
        if changed:
            self.done.append((before, dict(self.files)))

    def change(self, workspace: Workspace, path: str):
        if path not in self.files:
            self.files[path] = self.new_file(FORMATS[0], ["\n"])
            return edits.write(workspace, path, view(self.files[path].lines))
        file, roll = self.files[path], self.chance.random()
        if roll < 0.1:
            del self.files[path]
            return edits.delete(workspace, path)
        if roll < 0.2 and (free := [other for other in PATHS if other not in self.files]):
            new_path = self.chance.choice(free)
            self.files[new_path] = self.files.pop(path)
            return edits.move(workspace, path, new_path)
        if not file.is_unicode:
            return self.retag(workspace, path)
        start = self.chance.randrange(len(file.lines))
        end = self.chance.randint(start + 1, len(file.lines))
        new = self.new_lines(file, start, end)
        self.files[path] = replace(file, lines=file.lines[:start] + new + file.lines[end:])
        if roll < 0.35:
            return edits.write(workspace, path, view(self.files[path].lines))
        return edits.replace_texts(workspace, path, [(view(file.lines[start:end]), view(new))])

    def new_lines(self, file: File, start: int, end: int) -> tuple:
        """Where endings are mixed, lines change one for one, so that only one result is right."""
        old = file.lines[start:end]
        if len(file.endings) > 1:
            changed = self.chance.randrange(len(old))
            return tuple(
                (self.line(file.form[2]) if row == changed or self.chance.random() < 0.5 else text, ending)
                for row, (text, ending) in enumerate(old)
            )
        fewest = 2 if len(old) == len(file.lines) else 0 if old[-1][1] and start else 1
        lines = [(self.line(file.form[2]), *file.endings) for _ in range(self.chance.randint(fewest, 4))]
        return (*lines[:-1], *((text, old[-1][1]) for text, _ in lines[-1:]))

    def retag(self, workspace: Workspace, path: str):
        file = self.files[path]
        old, new = self.chance.choice(file.lines)[0].split()[0], next(self.tags)
        self.files[path] = replace(
            file, lines=tuple((text.replace(old, new), end) for text, end in file.lines)
        )
        return edits.replace_texts(workspace, path, [(old, new)])

    def undo(self) -> None:
        self.travel(undo, self.done, self.undone, -1)

    def redo(self) -> None:
        self.travel(redo, self.undone, self.done, 1)

    def travel(self, action, source: list, target: list, direction: int) -> None:
        partial = not source or self.chance.random() < 0.5
        result = action(self.root, partial=partial)
        assert (result is None) == (not source), f"seed {self.seed}"
        if result and result.is_held:
            self.compare()
            held, result = result, action(self.root, partial=True)
            assert not partial and (held.conflicts or result.files == result.removed), f"seed {self.seed}"
        elif result:
            assert partial or not result.conflicts, f"seed {self.seed}"
        if source:
            target.append(source.pop())
            assert result.conflicts == self.move(*target[-1][::direction], result.conflicts), (
                f"seed {self.seed}"
            )
        self.compare()

    def move(self, start: dict, goal: dict, reported: list[str]) -> list[str]:
        """A file goes to its goal if it is still as at the start. Returns those that are in conflict."""
        conflicts = []
        for path in sorted(PATHS):
            was, wanted, now = (data(files.get(path)) for files in (start, goal, self.files))
            if was != wanted and now == was:
                self.files.pop(path, None)
                self.files.update({path: goal[path]} if path in goal else {})
            elif wanted not in (was, now) and path in reported:
                conflicts.append(path)
            elif wanted not in (was, now):
                self.files[path] = self.merged(path, start[path], goal[path], self.files[path])
        return conflicts

    def merged(self, path: str, was: File, wanted: File, now: File) -> File:
        """Where the product saw no conflict, each line that either side added is there, and no other."""
        assert was.form[:2] == wanted.form[:2] == now.form[:2], f"seed {self.seed}"
        dropped, added = set(was.lines) - set(wanted.lines), set(wanted.lines) - set(was.lines)
        on_disk = (self.root / path).read_bytes().decode(now.form[0])
        lines = sorted((set(now.lines) - dropped) | added, key=lambda line: on_disk.index(line[0]))
        for side in (wanted, now):
            assert [each for each in lines if each in side.lines] == [
                each for each in side.lines if each in lines
            ]
        return replace(now, lines=tuple(lines))
