"""Token counts without a tokenizer. They err high: code runs at three to four bytes a token."""

from collections.abc import Sequence

BYTES_PER_TOKEN = 3


def estimate_tokens(text: str) -> int:
    return -(-len(text.encode(errors="replace")) // BYTES_PER_TOKEN)


def shorten(text: str, tokens: int) -> str:
    """Fit text to a budget by leaving out its middle, and say so in its place."""
    size = estimate_tokens(text)
    if size <= tokens:
        return text
    keep = max(0, len(text) * tokens // size - 40)
    head, tail = keep * 2 // 3, keep // 3
    return f"{text[:head]}\n({len(text) - head - tail} characters left out)\n{text[len(text) - tail :]}"


def listed(names: Sequence[str], most: int = 3) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
