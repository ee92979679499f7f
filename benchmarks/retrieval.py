"""How well search by words finds the files that real fixes changed.

python -m benchmarks.retrieval localise.jsonl
"""

import argparse
import json
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import lru_cache
from pathlib import Path

from app.core.scope import Scope, entered
from app.project.index.refresh import refresh
from app.project.index.search import search_at_once
from app.project.index.store import open_store
from benchmarks.retrieval_speed import SETTLE_SECONDS

HALVES = ("tuning", "held-out")
"""Alternate rows, starting with the first."""


def main():
    options = parse_arguments()
    cache = options.cache.resolve()
    os.environ["MINI_CURSOR_HOME"] = str(cache / "home")
    rows = map(json.loads, options.data.read_text("utf-8").splitlines())
    cases = [row | {"half": HALVES[number % 2]} for number, row in enumerate(rows)]
    cases = [case for case in cases if options.half in (None, case["half"])]
    roots = {release: fetch(release, cache) for release in sorted({case["release"] for case in cases})}
    time.sleep(SETTLE_SECONDS)
    print("| Right files first / in the first five | Tuning half | Held-out half | All |\n|---|---|---|---|")
    report("Plain BM25", cases, lambda case: plain_bm25(roots[case["release"]], case["query"]))
    report("Ours", cases, lambda case: ranked(roots[case["release"]], case["query"]))


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="JSON Lines of {release, query, files}")
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir()) / "mini-cursor-retrieval")
    parser.add_argument("--half", choices=HALVES, help="leave the other half unseen, as when tuning")
    return parser.parse_args()


def fetch(release, cache):
    root = cache / "releases" / re.sub(r"[^\w.]+", "-", release)
    if not root.is_dir():
        pip = [
            sys.executable,
            "-m",
            "pip",
            "install",
            "-q",
            "--no-deps",
            "--no-compile",
            "--only-binary=:all:",
        ]
        subprocess.run([*pip, "--target", root, "--", release], check=True)
    return root


def ranked(root, query):
    with entered(Scope(root)) as scope:
        with open_store(root) as store:
            refresh(store)
        return search_at_once(root, scope.settings, query, 30, frames=(), by_meaning=False, sample=list).paths


def plain_bm25(root, query, k1=1.2, b=0.75):
    """Over whole Python files, with no splitting of identifiers and no stemming."""
    files = word_counts(root)
    lengths = {path: counts.total() for path, counts in files.items()}
    mean, scores = sum(lengths.values()) / len(files), Counter()
    for word, times in Counter(re.findall(r"\w+", query.lower())).items():
        holders = {path: counts[word] for path, counts in files.items() if word in counts}
        idf = math.log(1 + (len(files) - len(holders) + 0.5) / (len(holders) + 0.5))
        for path, count in holders.items():
            scores[path] += times * idf * count * (k1 + 1) / (count + k1 * (1 - b + b * lengths[path] / mean))
    return [path for path, _ in scores.most_common()]


@lru_cache(maxsize=1)
def word_counts(root):
    texts = ((file, file.read_text("utf-8", errors="replace").lower()) for file in root.rglob("*.py"))
    return {file.relative_to(root).as_posix(): Counter(re.findall(r"\w+", text)) for file, text in texts}


def report(name, cases, rank):
    places = [
        (case["half"], place(case, rank(case))) for case in sorted(cases, key=lambda case: case["release"])
    ]
    groups = [[found for half, found in places if half == wanted] for wanted in HALVES]
    print(f"| {name} | {' | '.join(map(rates, [*groups, groups[0] + groups[1]]))} |", flush=True)


def place(case, paths):
    """How far down the ranking one must read to have seen every file of the fix."""
    return max(paths.index(file) + 1 if file in paths else math.inf for file in case["files"])


def rates(places):
    if not places:
        return "-"
    first, five = (100 * sum(found <= k for found in places) / len(places) for k in (1, 5))
    reciprocal = sum(1 / found for found in places) / len(places)
    return f"{first:.1f} / {five:.1f} (MRR {reciprocal:.2f}, n={len(places)})"


if __name__ == "__main__":
    main()
