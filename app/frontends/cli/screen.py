"""The terminal itself: writing text that stays text, and reading a line."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

ESCAPE_SECONDS = 0.1
"""The Esc key is an escape code that nothing follows for this long."""
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(
        stderr=stderr,
        # Rich's own reading of NO_COLOR keeps bold, dim and italic.
        color_system=None if os.environ.get("NO_COLOR") else "auto",
        markup=False,
        highlight=False,
        emoji=False,
        soft_wrap=True,
    )


def plain(text: str) -> str:
    """Spell out control codes, so that a file or a model cannot redraw what the user is about to approve."""
    return _CONTROL.sub(lambda code: ascii(code[0])[1:-1], text.replace("\r\n", "\n"))


def say(text: str) -> None:
    # Not through a console of its own, which would write across a progress bar.
    print(plain(text), flush=True)


def printable(text: str) -> str:
    """`plain`, with what the terminal cannot encode spelled out too, so that its width is known."""
    encoding = sys.stdout.encoding or "utf-8"
    return plain(text).encode(encoding, "backslashreplace").decode(encoding)


def fitted(parts: Iterable[str], width: int) -> str:
    """One row of the parts that have room. The second is cut, if need be, and later ones are left out."""
    from prompt_toolkit.utils import get_cwidth

    dot = " · " if printable("·") == "·" else ", "
    shown = [" ".join(printable(part).split()) for part in parts if part]
    while len(shown) > 2 and get_cwidth(dot.join(shown)) > width:
        shown.pop()
    row = dot.join(shown)[:width]
    while get_cwidth(row) > width:
        row = row[:-1]
    return row


def is_interactive() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())


def read_line(prompt: str) -> str | None:
    """The answer to a question, or None at the end of input. Text typed before it was asked is dropped."""
    if is_interactive():
        drop_typed_ahead()
    try:
        line = input(prompt)
    except EOFError:
        print()
        return None
    if not is_interactive():
        print(plain(line))
    return line


def is_yes(reply: str | None) -> bool:
    return (reply or "").strip().lower() in ("y", "yes")


def drop_typed_ahead() -> None:
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)


@contextmanager
def keys_unechoed() -> Iterator[None]:
    """Keys pressed during a task wait for the next prompt, and do not land in the middle of its output."""
    if sys.platform == "win32" or not owns_terminal():
        yield
        return
    import termios

    before = termios.tcgetattr(sys.stdin)
    try:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, [*before[:3], before[3] & ~termios.ECHO, *before[4:]])
        yield
    finally:
        with suppress(termios.error):  # The terminal was closed.
            termios.tcsetattr(sys.stdin, termios.TCSANOW, before)


def owns_terminal() -> bool:
    """A background job is suspended if it changes the terminal's modes."""
    try:
        return is_interactive() and os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    except OSError:
        return False
