"""Errors as responses: a status, the command's message, and nothing about the server."""

import json
from contextlib import suppress

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from genefloor.errors import GenefloorError, InputError, NotFoundError, StoreError
from genefloor.formats.urls import without_credentials
from genefloor.notes import logger
from genefloor.service.answers import release_headers
from genefloor.service.unpacking import TooLargeError


def handle_problems(app: FastAPI) -> None:
    for kind in (GenefloorError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, problem)


def problem(request: Request, error: Exception) -> Response:
    headers = dict(error.headers or {}) if isinstance(error, HTTPException) else {}
    status, detail = _explained(error)
    if status == 304:
        return Response(status_code=status, headers=headers)
    if (snapshot := getattr(request.state, "snapshot", None)) is None:
        with suppress(GenefloorError):
            snapshot = request.app.state.releases.snapshot(request.query_params.get("release"))
    headers |= release_headers(snapshot) if snapshot else {}
    body = {"detail": detail, "release": snapshot.name if snapshot else None}
    if "Genefloor-Quiet-Errors" in request.headers:
        # The page asks for this: a browser logs every 4xx as a fault, even one that is handled.
        headers |= {"Genefloor-Status": str(status), "Cache-Control": "no-store"}
        status = 200
    return Response(json.dumps(body), status, headers, "application/json")


def _explained(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    if isinstance(error, RequestValidationError):
        return 422, " ".join(_invalid(each["loc"], each["msg"]) for each in error.errors()[:5])
    if isinstance(error, InputError):
        return {NotFoundError: 404, TooLargeError: 413}.get(type(error), 422), str(error)
    assert isinstance(error, StoreError)
    logger.error("%s", without_credentials(str(error)))
    return 503, (
        "A file of the store is damaged or cannot be fetched, so there is no answer. The server's "
        "log names it; `genefloor release verify` finds all damage."
    )


def _invalid(place: tuple[str | int, ...], message: str) -> str:
    name = next((part for part in place[1:] if isinstance(part, str)), place[0])
    if message.startswith("Extra inputs"):
        return f"There is no parameter {str(name)[:80]!r}; /v1/openapi.json lists them."
    return f"{name}: {message}."
