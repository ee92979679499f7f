"""The one Ollama server that setup runs for the user: recorded, started when needed, and stopped."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
from pydantic import BaseModel

from ..core.errors import SetupError, StorageError
from ..core.models.ollama_api import OllamaApi
from ..core.paths import state_dir
from ..core.scope import check_cancelled, notify
from ..core.settings import Settings
from ..core.storage import require_format, write_private
from .machine import exclusive, port_problem, writing_to
from .runtime import private_folder, private_models, program_folders

FORMAT = 1
START_SECONDS = 120
STOP_SECONDS = 10


class Server(BaseModel, frozen=True):
    format: int = FORMAT
    url: str
    program: str
    private: bool
    """We installed it, and it keeps its models in our folder. Otherwise both are the user's own."""
    pid: int | None = None


def record_file() -> Path:
    return state_dir() / "server.json"


def log_file() -> Path:
    return private_folder() / "server.log"


def recorded() -> Server | None:
    path = record_file()
    try:
        values = json.loads(path.read_bytes())
        require_format(path, values["format"], FORMAT)
        return Server.model_validate(values)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise StorageError(f"{path} is damaged. Delete it and run `mini-cursor setup`.") from error


def ensure_server(settings: Settings) -> None:
    """Start the server that setup recorded, if the settings point at it and it is down."""
    server = recorded()
    if server is None or server.url != settings.base_url or OllamaApi(server.url).version():
        return
    try:
        start(server)
    except SetupError as error:
        if not settings.uses_openai:
            raise
        notify(f"Search goes without embeddings. {error}", once=True)


def start(server: Server) -> None:
    with exclusive("server", "Waiting for Ollama to start."):
        if OllamaApi(server.url).version():
            return
        # A server that hangs, or has an earlier address, could not be stopped once it is off the record.
        _end(recorded())
        if problem := port_problem(server.url):
            raise SetupError(f"{problem}, so Ollama cannot start. Free it, or run `mini-cursor setup`.")
        notify(f"Starting Ollama at {server.url}.")
        process = _spawn(server)
        try:
            write_private(
                record_file(), server.model_copy(update={"pid": process.pid}).model_dump_json().encode()
            )
            _await_answer(server.url, process)
        except BaseException:
            process.kill()
            process.wait()
            raise


def stop_server() -> bool:
    """False if the server that we started is not running."""
    with exclusive("server", "Waiting for Ollama to start."):
        return _end(recorded())


def running(server: Server | None) -> psutil.Process | None:
    """Ids are reused, so the process must also be serving from our folder."""
    if server is None or server.pid is None:
        return None
    with suppress(psutil.Error, OSError):
        process = psutil.Process(server.pid)
        if process.cmdline()[-1:] == ["serve"] and private_folder().samefile(process.cwd()):
            return process
    return None


def _end(server: Server | None) -> bool:
    process = running(server)
    if server is None or process is None:
        return False
    family = [process]
    with suppress(psutil.NoSuchProcess):
        family += process.children(recursive=True)
        process.terminate()
    _await_end(server)
    for survivor in family:
        with suppress(psutil.NoSuchProcess):
            survivor.kill()
    _await_end(server)
    return True


def _await_end(server: Server) -> None:
    # psutil's own wait would sit out its timeout where nothing reaps orphans, as in many containers.
    deadline = time.monotonic() + STOP_SECONDS
    while (running(server) or port_problem(server.url)) and time.monotonic() < deadline:
        time.sleep(0.02)


def _spawn(server: Server) -> "subprocess.Popen[bytes]":
    """Detached, so that it outlives us and Ctrl-C in our terminal does not reach it."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    with writing_to(private_folder()):
        private_folder().mkdir(parents=True, exist_ok=True)
        log = log_file().open("wb")
    try:
        with log:
            return subprocess.Popen(
                [server.program, "serve"],
                cwd=private_folder(),
                env=_environment(server),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                creationflags=flags,
            )
    except OSError as error:
        raise SetupError(
            f"Cannot start {server.program}: {error.strerror}. Run `mini-cursor setup`."
        ) from error


def _environment(server: Server) -> dict[str, str]:
    variables = os.environ | {"OLLAMA_HOST": server.url, "OLLAMA_NO_CLOUD": "1"}
    if not server.private:
        return variables
    # Ollama keeps a key in the home folder, which for a private one must go when it is removed.
    home = str(private_folder())
    return variables | {
        "HOME": home,
        "USERPROFILE": home,
        "OLLAMA_MODELS": str(private_models()),
        "PATH": os.pathsep.join([*program_folders(), *os.get_exec_path()]),
    }


def _await_answer(url: str, process: "subprocess.Popen[bytes]") -> None:
    deadline = time.monotonic() + START_SECONDS
    while not OllamaApi(url).version():
        check_cancelled()
        if process.poll() is not None or time.monotonic() > deadline:
            lines = log_file().read_text(encoding="utf-8", errors="replace").strip().splitlines()
            cause = lines[-1][:300].rstrip(".") if lines else "it gave no reason"
            raise SetupError(f"Ollama did not start: {cause}. Its log is {log_file()}.")
        time.sleep(0.05)
