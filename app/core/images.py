"""Image files: taking in a pasted one, and making a copy that is fit to send to a model."""

import base64
import hashlib
import io
import math
import subprocess
import time
import warnings
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from .errors import SetupError, ToolError
from .paths import state_dir
from .storage import write_private

if TYPE_CHECKING:
    from PIL.Image import Image

SUFFIXES = ("png", "jpg", "jpeg", "gif", "webp", "bmp", "tif", "tiff", "avif", "heic")
"""HEIC is listed so that a phone's photo is refused in words, and not passed over."""
MAX_BYTES = 30_000_000
MAX_PIXELS = 70_000_000
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "AVIF")
"""Pillow reads many more, and some by starting another program."""
_LONGEST_SIDE = 2000
_SHORTEST_SIDE = 32
"""Qwen's vision models fail on an image that is smaller than one patch."""
_PASTED_SECONDS = 7 * 24 * 3600


class Scaled(NamedTuple):
    data: bytes
    suffix: str
    width: int
    height: int


def is_image(name: str) -> bool:
    return Path(name).suffix[1:].lower() in SUFFIXES


def read_image(file: Path) -> bytes:
    """Reads no more than it takes to tell that a file is too large. Raises ToolError with the reason."""
    try:
        if not file.is_file():
            raise ToolError("there is no such file")
        with file.open("rb") as opened:
            return opened.read(MAX_BYTES + 1)
    except OSError as error:
        raise ToolError(f"it cannot be read ({error.strerror})") from error


def decoded(text: str) -> bytes:
    """The bytes of base64 or of a `data:` URL. Other text gives no bytes, which count as a damaged image."""
    try:
        return base64.b64decode(text.rpartition(",")[2] + "==")
    except ValueError:
        return b""


def scaled(data: bytes, pixels: int) -> Scaled:
    """Upright, within `pixels`, and without metadata. Raises ToolError with the reason."""
    from PIL import Image, ImageOps

    if len(data) > MAX_BYTES:
        raise ToolError(f"it is over {MAX_BYTES // 10**6} MB")
    too_large = f"it has over {MAX_PIXELS // 10**6} million pixels"
    warnings.filterwarnings("ignore", module=r"PIL\.")
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as source:
            if source.width * source.height > MAX_PIXELS:
                raise ToolError(too_large)
            suffix = "jpeg" if source.format in ("JPEG", "MPO") else "png"
            picture = _redrawn(ImageOps.exif_transpose(source), pixels)
    except ToolError:
        raise
    except Image.DecompressionBombError as error:
        raise ToolError(too_large) from error
    except Exception as error:  # Pillow's decoders raise errors of many kinds.
        raise ToolError(f"it is damaged, or in none of the formats {', '.join(_FORMATS)}") from error
    picture.save(saved := io.BytesIO(), suffix, quality=90)
    return Scaled(saved.getvalue(), suffix, *picture.size)


def _redrawn(source: "Image", pixels: int) -> "Image":
    """A new white canvas has no metadata, and no transparency, which servers turn black."""
    from PIL import Image

    if source.mode.startswith("I"):  # Converting would clip 16-bit grey to white.
        source = source.convert("I").point(lambda value: value / 256)
    factor = min(1, math.sqrt(pixels / (source.width * source.height)), _LONGEST_SIDE / max(source.size))
    width, height = (max(1, int(side * factor)) for side in source.size)
    small = source.convert("RGBA").resize((width, height), Image.Resampling.LANCZOS)
    canvas = Image.new("RGB", (max(width, _SHORTEST_SIDE), max(height, _SHORTEST_SIDE)), "white")
    canvas.paste(small, mask=small)
    return canvas


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def pasted_folder() -> Path:
    return state_dir() / "pasted"


def save_pasted(data: bytes) -> Path:
    """Gives an image a path, so that a task can name it as it would a dropped file."""
    for old in pasted_folder().glob("*"):
        with suppress(OSError):
            if time.time() - old.stat().st_mtime > _PASTED_SECONDS:
                old.unlink()
    file = pasted_folder() / f"{digest_of(data)}.png"  # The format is told from the bytes.
    write_private(file, data[: MAX_BYTES + 1])
    return file


def save_clipboard_image() -> Path:
    """The image on the clipboard, or the image file that was copied. Raises a MiniCursorError."""
    from PIL import Image, ImageGrab

    try:
        found = ImageGrab.grabclipboard()
        if isinstance(found, Image.Image):
            found.save(saved := io.BytesIO(), "png")
            return save_pasted(saved.getvalue())
    except NotImplementedError as error:
        raise SetupError(
            "Pasting an image needs a desktop with wl-paste (Wayland) or xclip (X11). Give its path instead."
        ) from error
    except (OSError, ValueError, subprocess.SubprocessError, Image.DecompressionBombError) as error:
        raise SetupError(f"The clipboard gave no image: {str(error).strip().rstrip('.')}.") from error
    if copied := next(filter(is_image, found or ()), None):
        return Path(copied)
    raise SetupError("The clipboard holds no image.")
