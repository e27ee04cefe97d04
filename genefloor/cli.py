"""The `genefloor` command: puts the commands together, and turns errors into exit statuses."""

import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pkgutil import iter_modules

from genefloor import commands
from genefloor.commands.common.groups import app
from genefloor.commands.common.start_up import tune_process
from genefloor.errors import GenefloorError, InputError
from genefloor.notes import logger, show_progress

_NO_WORK = {"-h", "--help", "--version"}

for _module in iter_modules(commands.__path__, f"{commands.__name__}."):
    if not _module.ispkg:
        import_module(_module.name)


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = {logging.WARNING: "Warning: ", logging.ERROR: "Error: "}.get(record.levelno, "")
        print(f"{prefix}{record.getMessage()}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command, by default as this process's own. It always ends in SystemExit."""
    if arguments is None:
        tune_process(will_work=len(sys.argv) > 1 and not _NO_WORK.intersection(sys.argv))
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
