def write(folder, files):
    """Create files from {relative path: text or bytes}."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def is_private(path):
    return path.stat().st_mode & 0o777 == 0o600
