"""Many streams at once through `serve`, with a scripted model: python -m benchmarks.streams"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.server import ThreadingHTTPServer
from pathlib import Path

import psutil

from app.core.config import VARIABLES
from tests.support.model_server import ModelServer
from tests.support.script import route
from tests.web.support import PATIENCE, TOKEN, Client, joined


def reply_for(number: int) -> str:
    return " ".join(f"r{number}w{word}" for word in range(20))


@contextmanager
def serving(model: ModelServer) -> Iterator[tuple[psutil.Process, Client]]:
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as project:
        variables = {name: value for name, value in os.environ.items() if name not in VARIABLES}
        variables |= {
            "MINI_CURSOR_HOME": home,
            "OLLAMA_BASE_URL": model.url,
            "HOST": "127.0.0.1",
            "PORT": "0",
            "MINI_CURSOR_TOKEN": TOKEN,
        }
        command = [sys.executable, str(Path(__file__).parents[1] / "main.py"), "serve", "-C", project]
        with subprocess.Popen(command, env=variables, text=True, stdout=subprocess.PIPE) as process:
            try:
                with Client(process.stdout.readline().split()[-1]) as client:
                    yield psutil.Process(process.pid), client
            finally:
                process.terminate()


def one_run(client: Client, number: int) -> tuple[bool, int]:
    """Whether the run came whole, and its events. Every fifth drops its connection in the reply."""
    stream = client.chat("hello", system_prompt=f"You are run {number}.")
    if number % 5:
        events = stream.rest()
    else:
        stream.until("message")
        stream.close()
        events = stream.events + client.follow(stream.conversation, stream.last_id).rest()
    seen, logged = joined(events), client.get(f"/conversations/{stream.conversation}").json()["events"]
    is_whole = [event["type"] for event in seen] == ["start", "route", "message", "done"]
    return is_whole and seen[2]["content"] == reply_for(number) and seen == joined(logged), len(events)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", type=int, default=50)
    parser.add_argument("--runs", type=int, default=500)
    options = parser.parse_args()
    ThreadingHTTPServer.request_queue_size = 2 * options.streams
    model, together = ModelServer(), threading.Barrier(options.streams)

    def reply(request: dict) -> str:
        # No reply begins until all of its round's streams are open.
        with suppress(threading.BrokenBarrierError):
            together.wait(PATIENCE / 2)
        return reply_for(int(re.search(r"You are run (\d+)", request["messages"][0]["content"])[1]))

    model.usual["route"] = route("chat")
    model.fallback, results, began = reply, [], time.monotonic()
    print(" runs  whole  events  seconds  memory MB  threads  files")
    with serving(model) as (process, client), ThreadPoolExecutor(options.streams) as pool:
        for first in range(0, options.runs, options.streams):
            results += pool.map(lambda number: one_run(client, number), range(first, first + options.streams))
            whole, events = map(sum, zip(*results, strict=True))
            print(
                f"{len(results):5} {whole:6} {events:7} {time.monotonic() - began:8.0f} "
                f"{process.memory_info().rss / 1e6:10.1f} {process.num_threads():8} {process.num_fds():6}",
                flush=True,
            )
    if together.broken:
        print("The streams were not all open at once.")
    return int(together.broken or not all(whole for whole, _ in results))


if __name__ == "__main__":
    sys.exit(main())
