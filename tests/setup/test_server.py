import io
import json
import os
import socket
import tarfile
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import pytest

from app.core.config import load_settings, save_settings
from app.core.errors import SetupError, StorageError
from app.core.models.ollama_api import OllamaApi
from app.core.paths import cache_dir, config_file
from app.core.settings import Settings
from app.setup import ensure_server, machine, provision, runtime, server
from tests.support.files import write

pytestmark = pytest.mark.slow


def starts():
    """The environment of each start of the stand-in program."""
    path = runtime.private_folder() / "starts.jsonl"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def put_program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


@pytest.fixture
def on_path(computer, ollama_script):
    put_program(computer.bin / "ollama", ollama_script)


@pytest.fixture
def channel(tmp_path, monkeypatch, ollama_script):
    """A conda channel on disk whose one package holds the stand-in program."""
    folder = tmp_path / "channel" / "noarch"
    folder.mkdir(parents=True)
    package = folder / "ollama-0.24.0-0.tar.bz2"
    index = {"name": "ollama", "version": "0.24.0", "build": "0", "build_number": 0, "subdir": "noarch"}
    files = {"bin/ollama": ollama_script, "info/index.json": json.dumps(index), "info/files": "bin/ollama\n"}
    with tarfile.open(package, "w:bz2") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(text.encode()), 0o755
            archive.addfile(member, io.BytesIO(text.encode()))
    entry = index | {"size": package.stat().st_size, "sha256": sha256(package.read_bytes()).hexdigest()}
    (folder / "repodata.json").write_text(json.dumps({"packages": {package.name: entry}}))
    monkeypatch.setattr(runtime, "CHANNEL", folder.parent.as_uri())
    return package


def test_running_ollama_is_used_and_not_recorded(ollama, on_path, run_setup):
    run_setup(yes=True)
    assert (starts(), server.recorded()) == ([], None)


def test_ollama_on_path_is_started_with_the_users_own_models(address, on_path, run_setup, monkeypatch):
    monkeypatch.setenv("OLLAMA_MODELS", "/srv/models")
    assert "private Ollama" not in run_setup(yes=True)
    (variables,) = starts()
    assert (variables["OLLAMA_MODELS"], variables["OLLAMA_NO_CLOUD"]) == ("/srv/models", "1")


def test_program_in_the_repository_is_never_started(workspace, ollama_script, monkeypatch):
    put_program(workspace / "ollama", ollama_script)
    monkeypatch.setenv("PATH", os.pathsep.join([".", ""]))
    assert runtime.program_on_path() is None


def test_private_ollama_is_installed_restarted_and_removed(
    address, channel, run_setup, workspace, monkeypatch, silent_url
):
    save_settings({"max_steps": 7})
    assert "a private Ollama" in run_setup("1", "y")
    assert starts()[0]["OLLAMA_MODELS"] == str(runtime.private_folder() / "models")
    assert not list(cache_dir().iterdir())
    monkeypatch.delenv("OLLAMA_HOST")
    assert load_settings(workspace).base_url == address

    assert "Stopped" in run_setup(stop=True)
    assert OllamaApi(address).version() is None
    ensure_server(load_settings(workspace))
    assert OllamaApi(address).version()

    with pytest.raises(SetupError, match="Nothing was deleted"):
        run_setup("", remove=True)
    run_setup("y", remove=True)
    assert OllamaApi(address).version() is None
    assert not runtime.private_folder().exists()
    of_every_test = {"local_servers": silent_url, "work_ahead": False, "diagnostics": False}
    assert load_settings(workspace) == Settings(max_steps=7, **of_every_test)


def test_copies_that_imports_leave_in_the_private_store_are_removed(address, channel, starter, run_setup):
    kept = ["blobs/sha256-" + "1" * 64, "blobs/sha256-" + "a" * 64 + "-partial"]
    copies = ["blobs/sha256-501371082", f"blobs/sha256-{starter.embed.source.files[0].sha256}"]
    store = runtime.private_models()
    write(store, dict.fromkeys([*kept, *copies, "ollama-safetensors36/fp16"], ""))
    run_setup(starter=True, yes=True)
    assert sorted(path.relative_to(store).as_posix() for path in store.glob("*/*")) == kept


def test_private_ollama_is_not_installed_without_a_yes(address, channel, run_setup):
    with pytest.raises(SetupError, match="No model was downloaded"):
        run_setup("1", "n")
    assert not runtime.private_folder().exists()


def test_failed_install_leaves_no_program(address, channel, run_setup):
    channel.write_bytes(b"cut off")
    with pytest.raises(SetupError, match=r"^Could not install Ollama from .*$"):
        run_setup(yes=True)
    assert not list(runtime.private_folder().glob("program*"))


def test_failed_setup_stops_the_server_that_it_started(address, on_path, hub, starter, run_setup):
    hub.files.clear()
    with pytest.raises(SetupError, match="Could not download"):
        run_setup(starter=True, yes=True)
    assert len(starts()) == 1
    assert OllamaApi(address).version() is None


def test_port_in_use_is_named_before_any_download(channel, run_setup, silent_url):
    with pytest.raises(
        SetupError, match=f"^Port {silent_url.rpartition(':')[2]} is in use by another program"
    ):
        run_setup(yes=True)
    assert not runtime.private_folder().exists()
    assert not config_file().exists()


def test_address_that_we_cannot_serve_is_left_alone(address, on_path, run_setup, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", f"{address}/behind-a-proxy")
    with pytest.raises(SetupError, match="setup cannot start a server there"):
        run_setup(yes=True)
    assert not starts()


def test_with_no_address_given_a_private_ollama_takes_a_port_of_its_own(
    ollama_script, workspace, monkeypatch, silent_url
):
    monkeypatch.delenv("OLLAMA_HOST")
    monkeypatch.setattr(provision, "PRIVATE_URL", machine.free_address())
    put_program(runtime.private_folder() / "program" / "bin" / "ollama", ollama_script)
    defaults = Settings.model_construct(set(), base_url=silent_url)
    assert provision.find_ollama(workspace, defaults) == provision.PRIVATE_URL
    # As after a setup that was killed before it had saved the address.
    assert provision.find_ollama(workspace, defaults) == provision.PRIVATE_URL
    assert len(starts()) == 1


def test_recorded_port_that_was_taken_is_named_and_setup_moves(
    address, on_path, run_setup, workspace, monkeypatch
):
    run_setup(yes=True)
    run_setup(stop=True)
    monkeypatch.delenv("OLLAMA_HOST")
    with socket.socket() as taken:
        taken.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        taken.bind(("127.0.0.1", int(address.rpartition(":")[2])))
        taken.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 0)
        with pytest.raises(SetupError, match="in use by another program"):
            ensure_server(load_settings(workspace))
        run_setup(yes=True)
    assert load_settings(workspace).base_url == server.recorded().url != address


def test_server_is_started_only_for_the_recorded_address_and_only_once(address, on_path, run_setup):
    run_setup(yes=True)
    process = server.running(server.recorded())
    process.kill()
    process.wait()
    ensure_server(Settings(base_url=machine.free_address()))
    assert len(starts()) == 1
    with ThreadPoolExecutor() as pool:
        list(pool.map(ensure_server, [Settings(base_url=address)] * 3))
    assert len(starts()) == 2


def test_nothing_is_started_or_written_before_setup_has_run(address, on_path, home):
    ensure_server(Settings(base_url=address))
    assert not list(home.iterdir())


@pytest.mark.usefixtures("ollama_script")
def test_program_that_dies_at_start_is_quoted(address, computer, run_setup):
    put_program(computer.bin / "ollama", "#!/bin/sh\necho starting; echo 'Error: no libcuda' >&2; exit 1\n")
    with pytest.raises(SetupError, match=r"^Ollama did not start: Error: no libcuda\. Its log is .*$"):
        run_setup(yes=True)


def test_lost_ollama_does_not_hold_up_a_compatible_server(address, on_path, computer, run_setup, silent_url):
    run_setup(yes=True)
    run_setup(stop=True)
    (computer.bin / "ollama").unlink()
    ensure_server(Settings(base_url=address, openai_base_url=silent_url, openai_model="m"))
    with pytest.raises(SetupError, match="Cannot start"):
        ensure_server(Settings(base_url=address))


def test_reused_process_id_is_not_ended(address, on_path, run_setup):
    run_setup(yes=True)
    run_setup(stop=True)
    server.record_file().write_text(
        server.recorded().model_copy(update={"pid": os.getpid()}).model_dump_json()
    )
    assert "No server that setup started is running" in run_setup(stop=True)


@pytest.mark.parametrize(
    ("text", "says"), [('{"format": 2}', "Upgrade"), ("{", "damaged"), ("[]", "damaged")]
)
def test_unreadable_record_is_refused(text, says):
    server.record_file().parent.mkdir()
    server.record_file().write_text(text)
    with pytest.raises(StorageError, match=says):
        ensure_server(Settings())
    server.record_file().unlink()
