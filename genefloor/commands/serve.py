"""The command that starts the service."""

from typing import Annotated

from typer import Option

from genefloor.commands.common.groups import app
from genefloor.commands.common.options import Release, Store


@app.command()
def serve(
    host: Annotated[str, Option(help="The address to listen on; 0.0.0.0 is all.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    jobs: Annotated[
        int, Option("--jobs", "-j", min=1, metavar="N", help="Uploads worked on at once.")
    ] = 2,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A name that a proxy forwards. Repeatable.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None, Option(metavar="URL", help="A site whose pages may call the API.")
    ] = None,
    access_log: Annotated[bool, Option("--access-log", help="Log every request.")] = False,
    store: Store = None,
    release: Release = None,
) -> None:
    """Serve the store as a web page and an HTTP API, until Ctrl-C.

    Example: genefloor serve --port 8000
    """
    from genefloor.service.running import serve

    serve(
        store,
        release,
        host=host,
        port=port,
        jobs=jobs,
        allow_host=allow_host or (),
        allow_origin=allow_origin or (),
        access_log=access_log,
    )
