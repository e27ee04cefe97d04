"""The typer application and its groups, which the command modules add to."""

from typing import Annotated

import typer

from genefloor.version import __version__


def _group(summary: str) -> typer.Typer:
    return typer.Typer(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )


app = _group(
    "Which genes are on, which gene measures total RNA, and which cells make up a sample.\n\n"
    "Start with `genefloor demo`."
)
build = _group("Compute something and add it to the store's draft.")
imports = _group("Add results published elsewhere to the store's draft.")
export = _group("Write regions, sequences or a database to a file.")
release = _group("Publish, inspect and share immutable releases.")

app.add_typer(build, name="build")
app.add_typer(imports, name="import")
app.add_typer(export, name="export")
app.add_typer(release, name="release")


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"genefloor {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass
