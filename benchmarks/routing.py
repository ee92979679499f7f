"""How often a request is sent down the right route, with the model in your settings.

python -m benchmarks.routing [--half tuning]
"""

import argparse
import json
from pathlib import Path

from app.core.scope import Scope, entered
from app.services.supervisor import classify_task
from app.setup import ensure_server

PARTS = ("tuning", "unseen", "fresh")


def read(name: str) -> list[dict]:
    return [json.loads(line) for line in Path(__file__).with_name(name).read_text("utf-8").splitlines()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=PARTS, help="leave the others unseen, as when tuning")
    parser.add_argument("--misses", action="store_true", help="print each request that went wrong")
    options = parser.parse_args()
    rows = read("routing.jsonl")
    middle = len(rows) // 2
    for half, cases in zip(PARTS, (rows[:middle], rows[middle:], read("routing-fresh.jsonl")), strict=True):
        if options.half not in (None, half):
            continue
        with entered(Scope(Path.cwd())) as scope:
            ensure_server(scope.settings)
            chosen = [classify_task(case["request"]).task_type for case in cases]
        misses = [(case, route) for case, route in zip(cases, chosen, strict=True) if route != case["route"]]
        print(f"{half}: {len(cases) - len(misses)} of {len(cases)} right, {scope.usage.calls} model calls")
        for case, route in misses if options.misses else ():
            print(f"  {case['route']} went to {route}: {case['request']!r}")


if __name__ == "__main__":
    main()
