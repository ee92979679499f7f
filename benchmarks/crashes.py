"""kill -9 at random points of scripted runs, then resume or undo: python -m benchmarks.crashes"""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.support.crashes import Crasher
from tests.support.model_server import ModelServer


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    outcomes: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        crasher = Crasher(ModelServer(), Path(folder).resolve())
        for seed in range(options.first_seed, options.first_seed + options.kills):
            try:
                outcomes[crasher.trial(seed)] += 1
            except AssertionError as error:
                print(f"seed {seed}: {error}", flush=True)
    for outcome, count in outcomes.most_common():
        print(f"{count:5} {outcome}")
    print(f"{outcomes.total()} of {options.kills} with nothing lost or done twice")
    return int(outcomes.total() != options.kills)


if __name__ == "__main__":
    sys.exit(main())
