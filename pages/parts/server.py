"""What the web server does beside Streamlit: the visitor's cookie, downloads, and tidying up."""

import asyncio
import atexit
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from threading import Thread

import streamlit as st
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from pages.parts.permissions import refusal_for
from pages.work import downloads
from pages.work.visitors import Visitors

VISITORS = Visitors(refusal_for)
# Longer than the work is kept, so that a visitor who comes back can be told what became of it.
_COOKIE_SECONDS = 30 * 24 * 3600


def cookie_name() -> str:
    """Browsers share cookies between a host's ports, so each dashboard names its own."""
    return f"evenhand-{st.get_option('server.port')}"


def download_path(key: str) -> str:
    base = st.get_option("server.baseUrlPath").strip("/")
    return f"/{base}/download/{key}" if base else f"/download/{key}"


def visitor_cookie() -> Middleware:
    return Middleware(BaseHTTPMiddleware, dispatch=_give_cookie)


def download_route() -> Route:
    """Serve downloads. Streamlit's own can be deleted by another visitor's run, unfetched."""
    return Route(download_path("{key}"), _send_download)


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    """Sweep while the server runs, and delete every visitor's files when it stops."""
    Thread(target=VISITORS.sweep_for_ever, daemon=True).start()
    # A second Ctrl-C skips the orderly end below.
    atexit.register(VISITORS.close)
    try:
        yield
    finally:
        await asyncio.to_thread(VISITORS.close)


async def _give_cookie(request: Request, answer: RequestResponseEndpoint) -> Response:
    """Give a browser its token with the page. Scripts cannot read it, and no link holds it."""
    response = await answer(request)
    if "text/html" not in request.headers.get("accept", ""):
        return response
    token = request.cookies.get(cookie_name(), "")
    if not VISITORS.is_token(token):
        token = VISITORS.new_token()
    is_secure = request.url.scheme == "https"
    response.set_cookie(cookie_name(), token, _COOKIE_SECONDS, secure=is_secure, httponly=True)
    # A cache between here and the browser must not hand the token to another visitor.
    response.headers["Cache-Control"] = "no-store"
    return response


def _send_download(request: Request) -> Response:
    workspace = VISITORS.find(request.cookies.get(cookie_name(), ""))
    path = workspace and downloads.find(workspace.folder, request.path_params["key"])
    if not path:
        return PlainTextResponse("There is no such download. Ask for it again.", 404)
    return FileResponse(
        path,
        filename=path.name,
        media_type="application/octet-stream",
        headers={"Cache-Control": "no-store"},
    )
