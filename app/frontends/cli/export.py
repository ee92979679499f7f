"""The `export` command."""

import json
import sys
from pathlib import Path

from ...core.errors import SetupError, StorageError
from ...core.storage import write_private
from ...session import Conversation, training_examples
from .screen import is_interactive, is_yes, plain, read_line


def export(root: Path, names: list[str], *, passed: bool, output: Path | None, force: bool) -> int:
    conversations = [Conversation.find(name) for name in dict.fromkeys(names)] or Conversation.all(root)[::-1]
    for damage in filter(None, map(Conversation.damage, conversations)):
        print(plain(damage), file=sys.stderr)
    lines = [
        json.dumps(example) + "\n"
        for conversation in conversations
        for example in training_examples(conversation, only_passed=passed)
    ]
    if output is None:
        sys.stdout.writelines(lines)
    elif lines:
        if output.is_file() and not (force or _may_replace(output)):
            print(plain(f"{output} was left as it is."), file=sys.stderr)
            return 1
        _write(output, "".join(lines).encode())
    runs = sum(len(conversation.run_ids()) for conversation in conversations)
    summary = f"Exported {len(lines)} of {runs} runs." if runs else f"There is no conversation in {root}."
    unwritten = f" {output} was not written." if output and not lines else ""
    print(plain(summary + unwritten), file=sys.stderr)
    return 0


def _may_replace(output: Path) -> bool:
    if not is_interactive():
        raise SetupError(f"{output} exists. Add --force to overwrite it, or name another file.")
    return is_yes(read_line(plain(f"Overwrite {output}? [y/N] ")))


def _write(output: Path, data: bytes) -> None:
    if not output.parent.is_dir():
        raise StorageError(f"Cannot write {output}: there is no folder {output.parent}.")
    if output.is_file() or not output.exists():
        write_private(output.resolve(), data)
        return
    try:
        output.write_bytes(data)  # A pipe or a device, such as /dev/stdout, which must not be replaced.
    except OSError as error:
        raise StorageError(f"Cannot write {output}: {error.strerror}.") from error
