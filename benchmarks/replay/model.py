"""A scripted model that knows a commit, or a wrong version of one, and makes exactly that change.

The steps are the same for every agent: search for and read the lines that were not shown, plan if the agent
takes a plan, make all edits in one reply, run the tests if the agent does not, and report.
Asked to retry, it makes the same change again. Asked for a review, it accepts.
"""

import json
from pathlib import Path

from .commits import Commit
from .forms import Forms, is_plan
from .hunks import Hunk, hunks_between, ranges_to_read
from .messages import Call, Json, Reply, text_of
from .sources import SOURCE_SUFFIXES
from .toolsets import FileTools, ShellTools, Toolset, toolset_for

MAX_EDIT_ROUNDS = 6
"""The model gives up on an agent that keeps refusing or undoing its edits."""
SEARCH_LENGTH = 40
TEST_COMMANDS = {"package.json": "npm test", "go.mod": "go test ./...", "Cargo.toml": "cargo test"}
PYTHON_TEST_COMMAND = ".venv/bin/python -m pytest -q"


class ScriptedModel:
    def __init__(self, folder: Path, commit: Commit) -> None:
        self.folder = folder
        self.wanted = commit.files
        self.forms = Forms(folder, commit)
        self.searched = self.has_read = self.planned = self.tested = False
        self.edit_rounds = 0

    def reply(self, request: Json) -> Reply:
        response_format = request.get("response_format") or {}
        if schema := response_format.get("json_schema", {}).get("schema"):
            return json.dumps(self._fill(schema))
        functions = [tool["function"] for tool in request.get("tools") or []]
        if not functions:
            return "Done."
        schemas = {function["name"]: function.get("parameters", {}) for function in functions}
        tools = toolset_for(schemas)
        return (
            self._look(tools, request["messages"])
            or self._plan(tools, schemas)
            or self._edit(tools)
            or self._test(tools)
            or "The change is made."
        )

    def wrong_files(self) -> list[str]:
        """The files that still differ from the commit."""
        return [path for path, text in self.wanted.items() if self._on_disk(path) != text]

    def _look(self, tools: Toolset, messages: list[Json]) -> list[Call]:
        unseen = self._unseen_hunks("\n".join(map(text_of, messages)))
        if not unseen or self.has_read:
            return []
        if not self.searched:
            self.searched = True
            return [tools.search(path, _search_text(hunks[-1])) for path, hunks in unseen.items()]
        self.has_read = True
        return [
            tools.read(path, start, end)
            for path, hunks in unseen.items()
            for start, end in ranges_to_read(hunks)
        ]

    def _plan(self, tools: Toolset, schemas: dict[str, Json]) -> Reply | None:
        if self.planned:
            return None
        for name, schema in schemas.items():
            if is_plan(schema):
                return [Call(name, self._fill(schema))]
        if isinstance(tools, FileTools):
            # Without a planning tool, our harness asks for the plan once the model stops calling tools.
            return "I know what to change."
        return None

    def _edit(self, tools: Toolset) -> list[Call]:
        wrong = self.wrong_files()
        if not wrong or self.edit_rounds == MAX_EDIT_ROUNDS:
            return []
        self.edit_rounds += 1
        calls = []
        for path in wrong:
            text = self.wanted[path]
            if text is None:
                calls.append(tools.delete(path))
            elif hunks := self._hunks(path):
                calls.extend(tools.edit(path, hunks))
            else:
                calls.append(tools.write(path, text))
        return calls

    def _test(self, tools: Toolset) -> list[Call]:
        changes_source = any(path.endswith(SOURCE_SUFFIXES) for path in self.wanted)
        if self.tested or not changes_source or not isinstance(tools, ShellTools):
            return []
        self.tested = True
        return [tools.run(f"{_test_command(self.folder)} 2>&1 | tail -20")]

    def _fill(self, schema: Json) -> Json:
        if is_plan(schema):
            self.planned = True
        return self.forms.fill(schema)

    def _unseen_hunks(self, shown: str) -> dict[str, list[Hunk]]:
        unseen: dict[str, list[Hunk]] = {}
        for path in self.wrong_files():
            for hunk in self._hunks(path):
                if any(line.strip() not in shown for line in hunk.old.splitlines()):
                    unseen.setdefault(path, []).append(hunk)
        return unseen

    def _hunks(self, path: str) -> list[Hunk]:
        """Empty if the file is written or deleted whole."""
        now, wanted = self._on_disk(path), self.wanted[path]
        return hunks_between(now, wanted) if now and wanted else []

    def _on_disk(self, path: str) -> str | None:
        file = self.folder / path
        return file.read_bytes().decode(errors="replace") if file.is_file() else None


class ScriptedConversation:
    """Makes one commit a turn. A turn starts when its task is first shown to the model."""

    def __init__(self, folder: Path, commits: list[Commit]) -> None:
        self.folder = folder
        self.turns = [ScriptedModel(folder, commits[0])]
        self.waiting = commits[1:]
        self.tasks = [commits[0].task, *(f"{_marker(each)} {each.task}" for each in self.waiting)]

    def reply(self, request: Json) -> Reply:
        if self.waiting and any(_marker(self.waiting[0]) in text_of(each) for each in request["messages"]):
            self.turns.append(ScriptedModel(self.folder, self.waiting.pop(0)))
        return self.turns[-1].reply(request)


def _marker(commit: Commit) -> str:
    return f"Next ({commit.id}):"


def _search_text(hunk: Hunk) -> str:
    return max(hunk.old.splitlines(), key=len).strip()[:SEARCH_LENGTH]


def _test_command(folder: Path) -> str:
    for manifest, command in TEST_COMMANDS.items():
        if (folder / manifest).exists():
            return command
    return PYTHON_TEST_COMMAND
