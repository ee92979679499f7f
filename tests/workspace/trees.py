import os


def tree(root):
    """Everything below `root`: folders, links with their targets, files with their modes and bytes."""
    return {path.relative_to(root).as_posix(): _describe(path) for path in root.rglob("*")}


def _describe(path):
    if path.is_symlink():
        return os.readlink(path)  # noqa: PTH115 - Path would tidy the text
    return None if path.is_dir() else (path.stat().st_mode, path.read_bytes())
