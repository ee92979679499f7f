"""Spells each action of the scripted model in the tools that an agent offers."""

import re
import shlex
from dataclasses import dataclass

from .hunks import Hunk
from .messages import Call, Json


class ShellTools:
    """pi's tools. They come with no plan and no checks, so the model runs the tests."""

    def search(self, path: str, text: str) -> Call:
        return self.run(f"grep -nF -- {shlex.quote(text)} {shlex.quote(path)}")

    def read(self, path: str, start: int, end: int) -> Call:
        return Call("read", {"path": path, "offset": start, "limit": end - start + 1})

    def edit(self, path: str, hunks: list[Hunk]) -> list[Call]:
        edits = [{"oldText": hunk.old, "newText": hunk.new} for hunk in hunks]
        return [Call("edit", {"path": path, "edits": edits})]

    def write(self, path: str, text: str) -> Call:
        return Call("write", {"path": path, "content": text})

    def delete(self, path: str) -> Call:
        return self.run(f"rm {shlex.quote(path)}")

    def run(self, command: str) -> Call:
        return Call("bash", {"command": command})


@dataclass(frozen=True)
class FileTools:
    """Our tools. The harness wants a plan first, and runs the tests itself."""

    replace_parameters: frozenset[str]

    def search(self, path: str, text: str) -> Call:
        return Call("grep", {"pattern": re.escape(text), "path": path})

    def read(self, path: str, start: int, end: int) -> Call:
        return Call("read_file", {"path": path, "start_line": start, "end_line": end})

    def edit(self, path: str, hunks: list[Hunk]) -> list[Call]:
        edits = [{"old_text": hunk.old, "new_text": hunk.new} for hunk in hunks]
        fits_plain_call = len(edits) == 1 and "old_text" in self.replace_parameters
        if "edits" in self.replace_parameters and not fits_plain_call:
            return [Call("replace_in_file", {"path": path, "edits": edits})]
        return [Call("replace_in_file", {"path": path, **edit}) for edit in edits]

    def write(self, path: str, text: str) -> Call:
        return Call("write_file", {"path": path, "content": text})

    def delete(self, path: str) -> Call:
        return Call("delete_file", {"path": path})


Toolset = ShellTools | FileTools


def toolset_for(schemas: dict[str, Json]) -> Toolset:
    if "bash" in schemas:
        return ShellTools()
    return FileTools(frozenset(schemas.get("replace_in_file", {}).get("properties", {})))
