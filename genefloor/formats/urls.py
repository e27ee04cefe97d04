"""URLs as they may be shown or stored."""

import re


def without_credentials(url: str) -> str:
    """Drop a password and a query string, where signed links keep their token."""
    return re.sub(r"(?<=://)[^/]*@", "", url).partition("?")[0]
