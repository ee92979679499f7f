"""The terminal itself: writing text that stays text, and reading a line."""

import re
import sys

from rich.console import Console

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


def plain(text: str) -> str:
    """Spell out control codes, so that a file or a model cannot redraw what the user is about to approve."""
    return _CONTROL.sub(lambda code: ascii(code[0])[1:-1], text.replace("\r\n", "\n"))


def is_interactive() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())


def read_line(prompt: str) -> str | None:
    """The answer to a question, or None at the end of input. Text typed before it was asked is dropped."""
    if is_interactive():
        _drop_typed_ahead()
    try:
        line = input(prompt)
    except EOFError:
        print()
        return None
    if not is_interactive():
        print(plain(line))
    return line


def _drop_typed_ahead() -> None:
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)
