"""Ctrl+V: the clipboard's image as a path, as if its file had been dropped on the terminal."""


def pasted_path(text_before: str) -> str:
    """What to insert after `text_before`. Raises MiniCursorError if the clipboard has no image."""
    from ...core.images import save_clipboard_image

    space = " " if text_before[-1:].strip() else ""
    return f"{space}{save_clipboard_image()} "
