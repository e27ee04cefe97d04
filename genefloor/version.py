"""The version of the code. The schema and each data release have their own."""

__version__ = "0.1.0"
