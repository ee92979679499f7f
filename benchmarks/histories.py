"""Plays random histories of runs, stops, kills, saves, stashes and undos. See tests/support/histories.py.

python -m benchmarks.histories [--histories 2000] [--first-seed 0]
"""

import argparse
import os
import tempfile
from collections import Counter
from pathlib import Path

from tests.support.histories import VARIABLES, History
from tests.support.model_server import ModelServer


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histories", type=int, default=2000)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    model, counts, faults = ModelServer(), Counter[str](), 0
    for seed in range(options.first_seed, options.first_seed + options.histories):
        with tempfile.TemporaryDirectory() as name:
            os.environ |= VARIABLES | {"MINI_CURSOR_HOME": f"{name}/home", "OLLAMA_HOST": model.url}
            model.requests.clear()
            try:
                counts += History(seed, Path(name).resolve() / "project", model).play()
            except AssertionError as fault:
                faults += 1
                print(fault, flush=True)
    model.close()
    print(f"{faults} faults in {options.histories} histories: {dict(sorted(counts.items()))}")
    return int(faults > 0)


if __name__ == "__main__":
    raise SystemExit(main())
