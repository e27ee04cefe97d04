"""Side work for a report, whose notes would be mistaken for those of the main result."""

import logging
from collections.abc import Callable
from contextvars import Context, ContextVar
from typing import ParamSpec, TypeVar

from genefloor.notes import logger

P = ParamSpec("P")
R = TypeVar("R")

_is_quiet: ContextVar[bool] = ContextVar("is_quiet", default=False)


def _is_heard(_: logging.LogRecord) -> bool:
    return not _is_quiet.get()


logger.addFilter(_is_heard)


def quietly(function: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
    """Call `function` without logging or collecting its notes. Other threads are not affected."""
    context = Context()
    context.run(_is_quiet.set, True)
    return context.run(function, *args, **kwargs)
