"""Where a text's comments are."""

from .languages import language_of, parse, source_bytes


def without_comments(path: str, text: str) -> list[str]:
    """The text's lines, as many as before, each without its comment and the white space at its end."""
    source = bytearray(source_bytes(text))
    language = language_of(path)
    waiting = [parse(language, text).root_node] if language else []
    while waiting:
        node = waiting.pop()
        if not node.type.endswith("comment"):
            waiting += node.children
            continue
        span = slice(node.start_byte, node.end_byte)
        source[span] = bytes(byte if byte == ord("\n") else ord(" ") for byte in source[span])
    return [line.rstrip() for line in source.decode().split("\n")]
