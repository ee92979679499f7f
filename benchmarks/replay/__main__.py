r"""Replays a project's commits through our agent, with a scripted model that is right or wrong on purpose.

python -m benchmarks.replay CLONE [CLONE ...]

The task is the commit's message, and the user approves everything. So a right commit that does not land is
the agent's fault, and so is a wrong one that does. The figures say nothing of what a real model solves.

Model       Makes
right       the commit
tests-only  its test changes without its code change
seeded      the commit with one operator, truth value or number changed on a line that it adds
follow-up   a commit and then its child, in one conversation, to time the checks

Verdicts are judged by the projects' own commands, which you write in replay.toml beside the clones.
A commit whose own tests fail is left out. What the tests say is cached there too, in replay-truth.

[pflag]                                           # the clone's folder
count = 36                                        # commits
test = 'go test -v ./...'                         # the tests without the linters, with a line for each
passed = '^--- PASS: (\S+)'                       # the test's name in such a line
failed = '^--- FAIL: (\S+)'
checks = 'go test -count=1 ./... ; go vet ./...'  # all that the project runs, for the timing
built = []                                        # folders of build output to remove between commits
"""

import argparse
import shutil
import signal
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from .agents import Agent, Ours, Pi
from .clone import Clone, UnusableClone
from .commits import choose_commits
from .measuring import Replayer, Result
from .project import DEFAULT_COUNT, Project, project_of
from .report import result_line, summary
from .schedule import MODELS, Schedule

THIS_CHECKOUT = Path(__file__).resolve().parents[2]


def main() -> None:
    options = parse_arguments()
    agents = _agents(options)
    clones = [_open(folder) for folder in options.clones]
    for folder in filter(None, [options.log, options.out and options.out.parent]):
        folder.mkdir(parents=True, exist_ok=True)
    # Treated as Ctrl-C, a kill still puts the clone back.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    results = _read(options.out)
    for clone, project in clones:
        with clone.restored_afterwards(), tempfile.TemporaryDirectory() as home:
            replayer = Replayer(clone, Path(home), options.log)
            schedule = Schedule(replayer, project, agents, options.models, results)
            for result in _replay_clone(schedule, options):
                results.append(result)
                print(result_line(result), flush=True)
                if options.out:
                    _append(options.out, result)
    if not results and options.models:
        raise SystemExit("Nothing was replayed. Give a clone with more history, or other commits or models.")
    print(f"\n{summary(results)}")


def _open(folder: Path) -> tuple[Clone, Project | None]:
    project = project_of(folder)
    return Clone.open(folder, project.built if project else ()), project


def _replay_clone(schedule: Schedule, options: argparse.Namespace) -> Iterator[Result]:
    folder = schedule.replayer.clone.folder
    count = options.count or (schedule.project.count if schedule.project else DEFAULT_COUNT)
    commits = choose_commits(folder, count)
    if len(commits) < count:
        print(f"{folder.name} has {len(commits)} commits that can be replayed.")
    wanted = [each for each in commits if not options.commits or each.id.startswith(tuple(options.commits))]
    for commit in wanted:
        yield from schedule.results(commit)
    for first, second in islice(schedule.follow_ups(commits, wanted), options.pairs):
        yield from schedule.timed(first, second)


def _agents(options: argparse.Namespace) -> list[Agent]:
    if not any(options.checkout.glob("app/session*")):
        raise SystemExit(f"{options.checkout} has no app.session. Give a checkout of Mini Cursor.")
    ours = Ours(options.checkout.resolve())
    if not options.pi:
        return [ours]
    if pi := shutil.which(options.pi):
        return [ours, Pi(Path(pi).absolute())]
    raise SystemExit(f"{options.pi} is not a program. Give the path of the `pi` command.")


def _read(file: Path | None) -> list[Result]:
    lines = file.read_bytes().splitlines() if file and file.exists() else []
    return [Result.model_validate_json(line) for line in lines]


def _append(file: Path, result: Result) -> None:
    # One write for each line, so that processes on different clones can share the file.
    with file.open("ab", buffering=0) as lines:
        lines.write(f"{result.model_dump_json()}\n".encode())


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.replay", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("clones", nargs="*", type=Path, metavar="CLONE", help="a scratch clone whose tests run; it is reset")
    add("--count", type=int, help=f"commits from each clone (default: as in replay.toml, or {DEFAULT_COUNT})")
    add("--commits", nargs="+", metavar="ID", help="only these of them, by the ids that are printed")
    add("--models", nargs="*", choices=MODELS, default=MODELS, help="with none, only the truth is found")
    add("--pairs", type=int, default=2, help="timed conversations of two turns in each clone (default: 2)")
    add("--pi", metavar="PATH", help="the command of pi 0.73.1, to run the right model on it too")
    add("--checkout", type=Path, default=THIS_CHECKOUT, metavar="DIR", help="another checkout of ours to run")
    add("--log", type=Path, metavar="FOLDER", help="save what the model read and wrote in each run")
    add(
        "--out",
        type=Path,
        metavar="FILE",
        help="add results as JSON lines; runs that it has are not repeated",
    )
    options = parser.parse_args()
    if not (options.clones or options.out):
        parser.error("give a CLONE to replay, or --out to report on")
    if (options.count is not None and options.count < 1) or options.pairs < 0:
        parser.error("--count must be 1 or more, and --pairs 0 or more")
    return options


if __name__ == "__main__":
    try:
        main()
    except UnusableClone as error:
        raise SystemExit(str(error)) from error
    except KeyboardInterrupt:
        raise SystemExit("Interrupted.") from None
