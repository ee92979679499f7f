"""The lexical layer's time and memory, each beside a plain yardstick measured in the same run."""

import ast
import multiprocessing
import os
import resource
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from statistics import median

from app.core.scope import Scope, entered
from app.project.index import fusion, lexical
from app.project.index.refresh import refresh
from app.project.index.store import open_store
from app.services.codebase_indexer import search_hits

ROUNDS = 5
SETTLE_SECONDS = 2.1
"""Files fresher than this are read again on each refresh."""


@cache
def _held_socket():
    held = socket.socket()
    held.bind(("127.0.0.1", 0))
    return held


def silent_url():
    """A loopback port that we hold and do not listen on, so that search finds no model."""
    return f"http://127.0.0.1:{_held_socket().getsockname()[1]}"


def report(release, queries):
    print(f"\n| Speed on {release.name}, CPU time | Measured | Yardstick | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        one, ten = Path(name).resolve() / "one", Path(name).resolve() / "ten"
        for copy in [one, *(ten / f"copy{number}" for number in range(10))]:
            shutil.copytree(release, copy, ignore=shutil.ignore_patterns("chroma_db"))
        time.sleep(SETTLE_SECONDS)
        report_builds(one, ten, queries[0])
        report_queries(one, queries)
        report_refresh(one, Path(name).resolve() / "alone")


def report_builds(one, ten, query):
    rounds = [
        (in_new_process(first_search, one, query), in_new_process(parse_all, one)) for _ in range(ROUNDS)
    ]
    seconds, megabytes = (median(built[column] for built, _ in rounds) for column in (0, 1))
    row(
        "First search, against `ast.parse` of its Python files",
        seconds,
        median(parsed for _, parsed in rounds),
    )
    more_seconds, more_megabytes = in_new_process(first_search, ten, query)
    row("Ten times the files, against once", more_seconds, seconds)
    row("Peak memory of the same two", more_megabytes, megabytes, "MB")


def report_queries(root, queries):
    grep = ["grep", "-r", "--exclude-dir=chroma_db", "queryset", root]
    ranking, whole, grepping = [], [], []
    for query in queries:
        with open_store(root) as store:
            ranking.append(cpu_seconds(rank, store, query))
        whole.append(cpu_seconds(search, root, query))
        grepping.append(cpu_seconds(subprocess.run, grep, stdout=subprocess.PIPE, check=True))
    row("Warm query, against `grep -r` for one word", median(ranking), median(grepping))
    row("The same with its refresh and its look for a model", median(whole), median(grepping))


def report_refresh(root, alone):
    """The file is the median Python file by size."""
    files = sorted(root.rglob("*.py"), key=lambda file: file.stat().st_size)
    changed, ours, yardstick = files[len(files) // 2], [], []
    alone.mkdir()
    for number in range(3 * ROUNDS):
        changed.write_bytes(changed.read_bytes() + f"added_{number} = 1\n".encode())
        shutil.copy(changed, alone)
        ours.append(cpu_seconds(refresh_index, root))
        yardstick.append(cpu_seconds(stat_walk, root) + cpu_seconds(refresh_index, alone))
    row(
        "Refresh after one change, against a `stat` walk and indexing that file",
        median(ours),
        median(yardstick),
    )


def first_search(root, query):
    """(CPU seconds, peak megabytes of the whole process)"""
    shutil.rmtree(root / "chroma_db", ignore_errors=True)
    seconds = cpu_seconds(search, root, query)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )


def parse_all(root):
    return sum(cpu_seconds(ast.parse, file.read_bytes()) for file in root.rglob("*.py"))


def search(root, query):
    with entered(Scope(root, {"base_url": silent_url()})):
        search_hits(query, 5, workspace=root)


def rank(store, query):
    fusion.fuse(store, query, lexical.score(store, query, (), 5), {}, 5)


def refresh_index(root):
    with open_store(root) as store:
        refresh(store)


def stat_walk(folder):
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir():
                stat_walk(entry)
            else:
                entry.stat()


def in_new_process(function, *arguments):
    with multiprocessing.get_context("forkserver").Pool(1) as pool:
        return pool.apply(function, arguments)


def cpu_seconds(function, *arguments, **options):
    """Child processes included."""
    started = _cpu_clock()
    function(*arguments, **options)
    return _cpu_clock() - started


def _cpu_clock():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def row(name, measured, yardstick, unit="s"):
    print(
        f"| {name} | {measured:.3g} {unit} | {yardstick:.3g} {unit} | {measured / yardstick:.2f} |",
        flush=True,
    )
