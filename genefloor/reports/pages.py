"""Self-contained HTML reports. Templates extend `base.html` and use the macros of `parts.html`."""

import base64
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from genefloor.formats.files import open_output
from genefloor.reports.figures import image_bytes
from genefloor.version import __version__


def _data_uri(figure: Figure) -> str:
    return f"data:image/png;base64,{base64.b64encode(image_bytes(figure)).decode()}"


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int) or (isinstance(value, float) and 1_000 <= abs(value) < 1e9):
        return f"{value:,.0f}"
    return "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)


_TEMPLATES = Environment(
    loader=PackageLoader("genefloor.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"data_uri": _data_uri, "cell": _cell}


def render(template: str, *, title: str, source: str, **values: object) -> str:
    """Fill a template. `source` says which release, or which files, the report rests on."""
    page = _TEMPLATES.get_template(template)
    return page.render(title=title, source=source, version=__version__, **values)


def write_page(html: str, path: Path) -> None:
    with open_output(path) as stream:
        stream.write(html.encode())
