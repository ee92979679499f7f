"""The `export` command."""

import json
import sys
from pathlib import Path

from ...core.errors import StorageError
from ...session import Conversation, training_examples
from .screen import plain


def export(root: Path, names: list[str], *, passed: bool, output: Path | None) -> int:
    conversations = [Conversation.find(name) for name in dict.fromkeys(names)] or Conversation.all(root)[::-1]
    lines = [
        json.dumps(example) + "\n"
        for conversation in conversations
        for example in training_examples(conversation, only_passed=passed)
    ]
    if output is None:
        sys.stdout.writelines(lines)
    elif lines:
        _write(output, lines)
    runs = sum(len(conversation.run_ids()) for conversation in conversations)
    summary = f"Exported {len(lines)} of {runs} runs." if runs else f"There is no conversation in {root}."
    unwritten = f" {output} was not written." if output and not lines else ""
    print(plain(summary + unwritten), file=sys.stderr)
    return 0


def _write(output: Path, lines: list[str]) -> None:
    try:
        output.write_text("".join(lines), encoding="utf-8", newline="\n")
    except OSError as error:
        raise StorageError(f"Cannot write {output}: {error.strerror}.") from error
