"""The look that all figures share, and saving them."""

import io
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from genefloor.errors import InputError
from genefloor.formats.files import extension, open_output

# Okabe and Ito's colours, which stay apart under colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b6b6b", "#d4c600")
GREY = "#9aa3ab"
_FORMATS = ("png", "svg", "pdf")


def new_figure(
    width: float = 7, height: float = 3.6, rows: int = 1, columns: int = 1
) -> tuple[Figure, list[Axes]]:
    """A figure, in inches, and its axes row by row. No global state: threads can draw."""
    figure = Figure(figsize=(width, height), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False).ravel())
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
        panel.set_prop_cycle(color=COLOURS)
        panel.tick_params(labelsize=9)
    return figure, axes


def plain(text: object) -> str:
    """A user's text as a label: matplotlib would read what lies between dollar signs as TeX."""
    return str(text).replace("$", r"\$")


def image_bytes(figure: Figure, format_name: str = "png") -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format=format_name, dpi=130)
    return stream.getvalue()


def write_figure(figure: Figure, path: Path) -> None:
    if extension(path) not in _FORMATS:
        raise InputError(f"{path}: a figure's name must end in .png, .svg or .pdf.")
    with open_output(path) as stream:
        stream.write(image_bytes(figure, extension(path)))
