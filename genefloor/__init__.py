"""A reference resource for gene expression. Start with `open_release`, or with a builder."""

from lazy_loader import attach_stub

# The public names are listed in __init__.pyi and load on first use, so the command starts quickly.
_load, __dir__, __all__ = attach_stub(__name__, __file__)
_QUERIES = {"call", "call_cells", "deconvolve", "expressed", "markers", "panel", "sql", "tregs"}


def __getattr__(name: str) -> object:
    if name in _QUERIES:
        raise AttributeError(f"{name} is asked of a release: genefloor.open_release().{name}(...)")
    return _load(name)
