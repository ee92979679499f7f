"""Images that the user pastes or drops on the page."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Path, Response

from ...core.errors import ToolError
from ...core.images import MAX_BYTES, pasted_folder, read_image, save_pasted, scaled
from .bodies import SavedImage

router = APIRouter()
_PREVIEW_PIXELS = 160_000
_PICTURE: dict[int | str, dict[str, Any]] = {200: {"content": {"image/png": {}, "image/jpeg": {}}}}


@router.post("/images", status_code=201, max_body_size=MAX_BYTES)
def save_image(data: Annotated[bytes, Body(media_type="application/octet-stream")]) -> SavedImage:
    """The body is the image file. Name the returned path in a task, a steer or an answer."""
    try:
        scaled(data, _PREVIEW_PIXELS)
    except ToolError as error:
        raise HTTPException(400, f"The image cannot be used: {error}.") from None
    return SavedImage(path=str(save_pasted(data)))


@router.get("/images/{name}", response_class=Response, responses=_PICTURE)
def preview_image(name: Annotated[str, Path(pattern=r"^[0-9a-f]{16}\.png$")]) -> Response:
    """A small copy of a saved image. `name` is the last part of its path."""
    try:
        preview = scaled(read_image(pasted_folder() / name), _PREVIEW_PIXELS)
    except ToolError as error:
        raise HTTPException(404, f"The image cannot be shown: {error}.") from None
    return Response(preview.data, media_type=f"image/{preview.suffix}")
