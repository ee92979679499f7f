"""The Language Server Protocol, as far as it takes to learn the errors of a text. Every call may block."""

import io
import logging
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from lsprotocol import types as lsp
from lsprotocol.converters import get_converter
from pygls import io_
from pygls.client import JsonRPCClient
from pygls.exceptions import JsonRpcException
from pygls.uris import to_fs_path

from ...core.errors import ToolError
from ...project.language_servers import RUST, Server
from ...project.shell.capture import Capture
from .errors import Error

Json = dict[str, Any]
START_SECONDS = 30.0
_ANSWER_SECONDS = 600.0
_CARGO_START_SECONDS = 2.0
_TRIES = 5
_CAPABILITIES = {
    "textDocument": {
        "publishDiagnostics": {"versionSupport": True},
        "diagnostic": {"dynamicRegistration": True},
    },
    "workspace": {"didChangeWatchedFiles": {"dynamicRegistration": True}},
    "window": {"workDoneProgress": True},
    "experimental": {"serverStatusNotification": True},
}

# pygls would log whole files, and print a warning for each message that we have no use for.
logging.getLogger("pygls").setLevel(logging.CRITICAL)


class _Writer(io_.StdoutWriter):
    def write(self, data: bytes) -> None:
        with suppress(OSError):  # The server has exited, which the wait for its answer reports.
            super().write(data)


class Client:
    def __init__(self, server: Server, root: Path, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stderr
        self._server, self._root = server, root
        self.texts: dict[str, str | None] = {}
        self.files: dict[str, object] = {}
        self.errors: list[Error] = []
        self._open: set[str] = set()
        self._version = 0
        self._published: dict[Path, Json] = {}
        self._can_pull, self._is_loaded = False, server.language is not RUST
        self._work: dict[str, bool] = {}
        """Whether each piece of work that the server has announced is over."""
        self._stderr = Capture(process.stderr, 2000)
        client = JsonRPCClient(converter_factory=get_converter)  # With this one, messages are plain dicts.
        for method, handler in self._handlers().items():
            client.feature(method)(handler)
        self._rpc = client.protocol
        self._rpc.set_writer(_Writer(io.BufferedWriter(process.stdin)))
        reading = (threading.Event(), io.BufferedReader(cast("io.RawIOBase", process.stdout)), self._rpc)
        self._reader = threading.Thread(target=io_.run, args=reading, daemon=True)
        self._reader.start()
        self._initialize()

    def _handlers(self) -> dict[str, Callable[[Json], None]]:
        def published(params: Json) -> None:
            self._published[Path(to_fs_path(params["uri"]) or "")] = params

        def registered(params: Json) -> None:
            if any(each["method"] == lsp.TEXT_DOCUMENT_DIAGNOSTIC for each in params["registrations"]):
                self._can_pull = True

        def progressed(params: Json) -> None:
            self._work = self._work | {str(params["token"]): params["value"]["kind"] == "end"}

        def status_changed(params: Json) -> None:
            self._is_loaded = params["quiescent"]

        return {
            lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS: published,
            lsp.CLIENT_REGISTER_CAPABILITY: registered,
            lsp.CLIENT_UNREGISTER_CAPABILITY: lambda params: None,
            lsp.WINDOW_WORK_DONE_PROGRESS_CREATE: lambda params: None,
            lsp.PROGRESS: progressed,
            "experimental/serverStatus": status_changed,
        }

    def _initialize(self) -> None:
        folder = self._server.folder
        params = {
            "processId": None,  # In the sandbox the server cannot see our process, and would exit.
            "rootUri": folder.as_uri(),
            "workspaceFolders": [{"uri": folder.as_uri(), "name": folder.name}],
            "capabilities": _CAPABILITIES,
            "initializationOptions": self._server.language.options,
        }
        capabilities = self._request(lsp.INITIALIZE, params, START_SECONDS)["capabilities"]
        self._can_pull = self._can_pull or "diagnosticProvider" in capabilities
        self._rpc.notify(lsp.INITIALIZED, {})
        self._rpc.notify(lsp.WORKSPACE_DID_CHANGE_CONFIGURATION, {"settings": {}})

    def update(self, texts: dict[str, str | None], files: dict[str, object]) -> None:
        """Brings `errors` up to date."""
        present = {path: text for path, text in texts.items() if text is not None}
        for path in self._open - present.keys():
            self._rpc.notify(lsp.TEXT_DOCUMENT_DID_CLOSE, self._document(path))
        self._open &= present.keys()
        self._announce(files)
        self._send(present)
        # What a server publishes for this second version has taken every other file's new text into account.
        self._send(present)
        if self._server.language is RUST:
            self._until(self._is_idle)
        if self._server.runs_cargo and present:
            self._run_cargo()
        self.errors = [error for path, text in present.items() for error in self._errors_in(path, text)]
        self.texts, self.files = texts, files

    def _announce(self, files: dict[str, object]) -> None:
        """Most servers leave it to the client to watch the disk."""
        kinds = {path: lsp.FileChangeType.Deleted for path in self.files if path not in files}
        for path, stamp in files.items() if self._version else ():
            if stamp != self.files.get(path):
                kinds[path] = lsp.FileChangeType.Changed if path in self.files else lsp.FileChangeType.Created
        if changes := [{"uri": (self._root / path).as_uri(), "type": kind} for path, kind in kinds.items()]:
            self._rpc.notify(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES, {"changes": changes})

    def _send(self, texts: dict[str, str]) -> None:
        self._version += 1
        for path, text in texts.items():
            if path in self._open:
                change = self._document(path, version=self._version) | {"contentChanges": [{"text": text}]}
                self._rpc.notify(lsp.TEXT_DOCUMENT_DID_CHANGE, change)
            else:
                language = self._server.language.ids[Path(path).suffix]
                opened = self._document(path, version=self._version, languageId=language, text=text)
                self._rpc.notify(lsp.TEXT_DOCUMENT_DID_OPEN, opened)
                self._open.add(path)

    def _run_cargo(self) -> None:
        """rust-analyzer finds few errors by itself, and has `cargo check` find them all."""
        for _ in range(_TRIES):
            self._start_cargo()
            self._until(self._is_idle)
            if "rustAnalyzer/Fetching" not in self._work:  # Loading the crates anew cancels the check.
                return

    def _start_cargo(self) -> None:
        self._work, latest_start = {}, time.monotonic() + _CARGO_START_SECONDS
        self._rpc.notify("rust-analyzer/runFlycheck", {"textDocument": None})
        self._until(lambda: "flycheck" in " ".join(self._work) or time.monotonic() > latest_start)

    def _is_idle(self) -> bool:
        return self._is_loaded and all(self._work.values())

    def _errors_in(self, path: str, text: str) -> list[Error]:
        lines, errors = text.split("\n"), []
        for each in self._diagnostics(path):
            if each.get("severity", lsp.DiagnosticSeverity.Error) == lsp.DiagnosticSeverity.Error:
                row = min(each["range"]["start"]["line"], len(lines) - 1)
                errors.append(Error(path, row + 1, each["message"], lines[row].strip()))
        return errors

    def _diagnostics(self, path: str) -> list[Json]:
        file = self._root / path
        if self._server.name == "typescript-language-server":
            return self._from_tsserver(file)
        if self._server.name == "gopls" or self._server.runs_cargo:
            return self._published_when_idle(file)
        self._until(lambda: self._can_pull or self._is_published(file))
        if self._can_pull:
            return list(self._request(lsp.TEXT_DOCUMENT_DIAGNOSTIC, self._document(path))["items"])
        return list(self._published[file]["diagnostics"])

    def _published_when_idle(self, file: Path) -> list[Json]:
        """For a server that publishes only what has changed. A reply comes after all that it has sent."""
        symbols = (lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL, {"textDocument": {"uri": file.as_uri()}})
        self._until(self._rpc.send_request(*symbols).done)
        self._until(self._is_idle)
        self._until(self._rpc.send_request(*symbols).done)
        return list(self._published.get(file, {}).get("diagnostics") or [])

    def _is_published(self, file: Path) -> bool:
        return file in self._published and self._published[file].get("version") == self._version

    def _from_tsserver(self, file: Path) -> list[Json]:
        """This server publishes a file's errors in parts, and does not say which text they are about."""
        found = []
        for command in ("syntacticDiagnosticsSync", "semanticDiagnosticsSync"):
            params = {
                "command": "typescript.tsserverRequest",
                "arguments": [command, {"file": file.as_uri()}],
            }
            found += self._request(lsp.WORKSPACE_EXECUTE_COMMAND, params)["body"]
        return [
            {"range": {"start": {"line": each["start"]["line"] - 1}}, "message": each["text"]}
            for each in found
            if each["category"] == "error"
        ]

    def _document(self, path: str, **more: object) -> Json:
        return {"textDocument": {"uri": (self._root / path).as_uri(), **more}}

    def _request(self, method: str, params: Json, seconds: float = _ANSWER_SECONDS) -> Any:
        """A server that is loading may cancel a request, which is then sent again."""
        for _ in range(_TRIES):
            reply = self._rpc.send_request(method, params)
            self._until(reply.done, seconds)
            error = reply.exception()
            if not (isinstance(error, JsonRpcException) and error.code in set(lsp.LSPErrorCodes)):
                break
            time.sleep(0.2)
        return reply.result()

    def _until(self, is_done: Callable[[], bool], seconds: float = _ANSWER_SECONDS) -> None:
        deadline = time.monotonic() + seconds
        while not is_done():
            if not self._reader.is_alive():
                last_words = self._stderr.text().strip().rpartition("\n")[2]
                raise ToolError(f"It has exited. {last_words[:200]}".strip())
            if time.monotonic() > deadline:
                raise ToolError(f"It gave no answer in {seconds:g} s.")
            self._reader.join(0.01)
