"""The `genefloor` command: puts the commands together, and turns errors into exit statuses."""

import logging
import os
import sys
from collections.abc import Sequence

from genefloor.commands import calls, datasets, demo, references, releases, tregs  # noqa: F401
from genefloor.commands.groups import app
from genefloor.errors import GenefloorError, InputError
from genefloor.notes import logger, show_progress


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = {logging.WARNING: "Warning: ", logging.ERROR: "Error: "}.get(record.levelno, "")
        print(f"{prefix}{record.getMessage()}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command; always ends in SystemExit."""
    logger.addHandler(handler := _Stderr())
    logger.setLevel(logging.INFO)
    show_progress.set(sys.stderr.isatty())
    try:
        app(args=arguments, prog_name="genefloor")
    except GenefloorError as error:
        logger.error("%s", error)
        sys.exit(error.exit_status)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        logger.error("%s: %s.", error.filename or "A file could not be used", cause)
        sys.exit(InputError.exit_status)
    finally:
        logger.removeHandler(handler)
