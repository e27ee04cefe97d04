"""URLs as they may be shown or stored."""

import re

_URL = re.compile(r"(?<=://)(?:[^/]*@)?([^\s?]*)(?:\?\S*)?")


def without_credentials(text: str) -> str:
    """Drop from each URL its password and its query string, where signed links keep a token."""
    return _URL.sub(r"\1", text)
