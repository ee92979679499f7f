"""The FastAPI application: the routes, the page, and what an error looks like."""

import json
import mimetypes
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles

from ... import __version__
from ...core.errors import MiniCursorError, StorageError
from ...core.exits import describe_error
from . import change_routes, file_routes, image_routes, setting_routes, task_routes, work_routes
from .access import Access, Guard
from .bodies import About, Problem
from .hub import Hub, TheHub

MAX_BODY_BYTES = 1024 * 1024
_STATIC = Path(__file__).with_name("static")
_DESCRIPTION = f"""\
A coding agent for a local model. Every route but `GET /` needs the token.
A body over {MAX_BODY_BYTES:,} bytes gets 413, except at `POST /images`.
"""
_BEARER = HTTPBearer(auto_error=False, scheme_name="token", description="The token that the server printed.")
"""Only describes the token in the schema. `Guard` checks it."""

front = APIRouter()
rest = APIRouter()


class _AsciiJSON(JSONResponse):
    """A file name, or a model's text, may hold what UTF-8 cannot."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()


def create_app(hub: Hub, access: Access) -> FastAPI:
    app = FastAPI(
        title="Mini Cursor",
        version=__version__,
        description=_DESCRIPTION,
        # The built-in pages load scripts from the internet.
        openapi_url=None,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
        max_body_size=MAX_BODY_BYTES,
        default_response_class=_AsciiJSON,
        generate_unique_id_function=lambda route: route.name,
        responses={"4XX": {"description": "Refused", "content": {"application/json": _problem_schema()}}},
        exception_handlers={
            RequestValidationError: _malformed,
            MiniCursorError: _failed,
            Exception: _failed,
        },
    )
    app.state.hub, app.state.access = hub, access
    app.add_middleware(Guard, access=access)
    app.include_router(front)
    modules = (task_routes, change_routes, work_routes, file_routes, image_routes, setting_routes)
    for router in (*(module.router for module in modules), rest):
        app.include_router(router, dependencies=[Depends(_BEARER)])
    # On Windows the registry may give these as plain text, which a browser will not run.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app.mount("/static", StaticFiles(directory=_STATIC))
    return app


@front.get("/", response_model=About, responses={200: {"content": {"text/html": {}}}})
async def describe(request: Request, hub: TheHub) -> About | Response:
    """Describes the API. A client that asks for HTML gets the page."""
    if "text/html" in request.headers.get("accept", ""):
        return FileResponse(_STATIC / "index.html")
    is_authorised = request.app.state.access.is_authorised(request.headers)
    paths = request.app.openapi()["paths"]
    return About(
        name="Mini Cursor",
        version=__version__,
        workspaces=[str(root) for root in hub.roots] if is_authorised else [],
        openapi="/openapi.json",
        routes=[f"{method.upper()} {path}" for path, methods in paths.items() for method in methods],
    )


@rest.get("/openapi.json", include_in_schema=False)
async def openapi(request: Request) -> Response:
    return JSONResponse(request.app.openapi())


def _problem_schema() -> dict[str, Any]:
    return {"schema": Problem.model_json_schema()}


async def _malformed(request: Request, error: RequestValidationError) -> Response:
    """FastAPI's own reply would repeat the input, which may be a key."""
    problem = error.errors()[0]
    if isinstance(error.body, bytes):
        detail = "Send the body as JSON, with `Content-Type: application/json`."
    elif problem["type"] == "json_invalid":
        detail = f"The body is not valid JSON: {problem['ctx']['error']}."
    else:
        place = ".".join(map(str, problem["loc"][1:] or problem["loc"]))
        detail = f"{place}: {problem['msg'].removeprefix('Value error, ')}."
    return _AsciiJSON({"detail": detail}, 422)


async def _failed(request: Request, error: Exception) -> Response:
    is_the_clients = isinstance(error, MiniCursorError) and not isinstance(error, StorageError)
    return _AsciiJSON({"detail": describe_error(error)}, 400 if is_the_clients else 500)
