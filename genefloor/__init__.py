"""A reference resource for gene expression. Start with `open_release`, or with a builder."""

from lazy_loader import attach_stub

# The public names are listed in __init__.pyi and load on first use, so the command starts quickly.
__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
