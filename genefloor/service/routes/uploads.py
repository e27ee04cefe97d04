"""Answers about the user's own files. Neither the files nor the answers are kept."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, BinaryIO

import msgspec
from anyio import to_thread
from fastapi import APIRouter, File, Query, Request, Response, UploadFile
from fastapi.responses import StreamingResponse

from genefloor.errors import InputError
from genefloor.queries.calls import SUMMARY_SCHEMA
from genefloor.service import upload_jobs
from genefloor.service.answers import about, file_headers, opened
from genefloor.service.content import MEDIA_TYPES
from genefloor.service.parameters import Call, Deconvolve, Uploaded
from genefloor.service.shapes import Number, result_of, row
from genefloor.service.uploads import saved

router = APIRouter(tags=["Uploads"])

_BLOCK_BYTES = 1 << 20
_CALL = row(
    "Call",
    **dict.fromkeys(("library", "transcript_id", "gene_id", "symbol", "biotype"), str),
    **dict.fromkeys(("counts", "tpm", "z", "p_value", "q_value"), Number),
    **dict.fromkeys(("call", "method"), str),
)
_FRACTION = row(
    "Fraction",
    **{"sample": str, "cell_type": str, "status": str, "method": str, "n_markers": int},
    **dict.fromkeys(("cell_fraction", "rna_fraction", "lower", "upper"), Number),
)
_FIT = row(
    "SampleFit",
    **{"sample": str, "status": str, "method": str, "n_genes": int, "release": str},
    **{"correlation": Number, "median_residual": Number},
)


@router.post("/call", responses=result_of(_CALL, row("LibrarySummary", SUMMARY_SCHEMA)))
async def call(
    request: Request,
    asked: Annotated[Call, Query()],
    library: Annotated[list[UploadFile], File(description="Quantifications, or a count table")],
) -> Response:
    """Call each gene present or absent in uploaded libraries."""
    return await _answer(request, asked, upload_jobs.call, {"library": library})


@router.post("/deconvolve", responses=result_of(_FRACTION, _FIT))
async def deconvolve(
    request: Request,
    asked: Annotated[Deconvolve, Query()],
    bulk: Annotated[UploadFile, File(description="Counts or TPM: gene id, then the samples")],
    gene_list: Annotated[UploadFile | None, File(description="The genes to fit")] = None,
    rna_content: Annotated[UploadFile | None, File(description="Each type's RNA content")] = None,
) -> Response:
    """Estimate the cell and RNA fractions of uploaded bulk samples."""
    given = {"bulk": bulk, "gene_list": gene_list, "rna_content": rna_content}
    files = {role: [file] for role, file in given.items() if file is not None}
    return await _answer(request, asked, upload_jobs.deconvolve, files)


async def _answer(
    request: Request, asked: Uploaded, job: upload_jobs.Job, files: dict[str, list[UploadFile]]
) -> Response:
    if strays := sorted(set(await request.form()) - {*files, "gene_list", "rna_content"}):
        raise InputError(f"The form has the field {strays[0][:80]!r}. Put options in the address.")
    snapshot = await to_thread.run_sync(opened, request, asked.release)
    with TemporaryDirectory(prefix="genefloor-upload-") as scratch:
        folder, out = Path(scratch), Path(scratch, "result")
        uploads = {
            role: [await to_thread.run_sync(saved, file, folder) for file in each]
            for role, each in files.items()
        }
        lane = request.app.state.uploads
        outcome = await lane.run(upload_jobs.run_job, snapshot, job, asked, uploads, out)
        # The open file outlives its name, so nothing is left however the reply ends.
        rows = out.open("rb")
    request.state.headers["Genefloor-Total"] = str(outcome.total)
    n_failed = sum(summary["status"] == "failed" for summary in outcome.summary)
    request.state.headers |= {"Genefloor-Failed": str(n_failed)} if n_failed else {}
    media_type, headers = MEDIA_TYPES[asked.format], request.state.headers
    if asked.format == "json":
        facts = {"total": outcome.total, "summary": outcome.summary, "report": outcome.report}
        start = msgspec.json.encode(about(snapshot, outcome.notes) | facts)[:-1] + b',"rows":'
        return StreamingResponse(_blocks(rows, start, b"}"), 200, headers, media_type)
    headers = file_headers(request, asked.format, outcome.notes)
    if asked.format == "html":
        rows.close()
        return Response(outcome.report, 200, headers, media_type)
    return StreamingResponse(_blocks(rows), 200, headers, media_type)


def _blocks(stream: BinaryIO, start: bytes = b"", end: bytes = b"") -> Iterator[bytes]:
    with stream:
        yield start
        yield from iter(lambda: stream.read(_BLOCK_BYTES), b"")
        yield end
