"""What genefloor tells the user beside a result: repairs, exclusions, warnings and progress.

Notes go to the `genefloor` logger. The command prints them on stderr; the Python API and the
service also attach them to the result.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import Context, ContextVar
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

logger = logging.getLogger("genefloor")
show_progress: ContextVar[bool] = ContextVar("show_progress", default=False)
_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)
_is_heard: ContextVar[bool] = ContextVar("is_heard", default=True)


def note(text: str, level: int = logging.INFO) -> None:
    """Say what was done or chosen."""
    if _is_heard.get():
        logger.log(level, "%s", text)
    if (collected := _collected.get()) is not None:
        collected.append(text)


def warn(text: str) -> None:
    """Say something that may change how the result should be read."""
    note(text, logging.WARNING)


@contextmanager
def collected_notes() -> Iterator[list[str]]:
    """Gather the notes made inside the block. An enclosing block receives them too."""
    outer = _collected.get()
    notes: list[str] = []
    token = _collected.set(notes)
    try:
        yield notes
    finally:
        _collected.reset(token)
        if outer is not None:
            outer.extend(notes)


def quietly(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Call `function` without logging or collecting its notes. Other threads are not affected."""
    context = Context()
    context.run(_is_heard.set, False)
    return context.run(function, *args, **kwargs)


def progress(steps: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    """Show a progress bar while `steps` is consumed, if the command runs on a terminal."""
    if not show_progress.get() or total == 1:
        return steps
    from rich.console import Console
    from rich.progress import track

    return track(steps, label, total=total, console=Console(stderr=True), transient=True)
