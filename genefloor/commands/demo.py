"""The demo command."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from genefloor.commands.common.groups import app


@app.command()
def demo(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Where to put it.")] = Path(
        "genefloor-demo"
    ),
) -> None:
    """Build and query a small simulated organism, offline."""
    from genefloor.demo.tour import run_demo

    print(run_demo(folder))
