"""The one way to download a file: fetch, verify, then move."""

import hashlib
from pathlib import Path
from urllib.parse import urlsplit

from genefloor.errors import InputError, StoreError
from genefloor.formats.files import replacing, sha256_of
from genefloor.formats.urls import without_credentials

TIMEOUT_SECONDS = 60


def download(url: str, folder: Path, *, sha256: str | None = None, name: str | None = None) -> Path:
    """Fetch `url` into `folder`, which is made if need be, and return the file.

    With `sha256`, a file that is already there with that hash is not fetched again. Without
    `name`, the file keeps the URL's last part behind a prefix that tells URLs apart.

    Raises:
        InputError: The URL is not http or https.
        StoreError: The download failed, was cut short or has another hash. No file is left.
    """
    shown = without_credentials(url)
    last_part = _path_of(url).rpartition("/")[2][-200:]
    path = folder / (name or f"{hashlib.sha256(url.encode()).hexdigest()[:12]}-{last_part}")
    if sha256 and path.is_file() and sha256_of(path) == sha256.lower():
        return path
    import pooch

    # Unencoded, so that the bytes hashed and counted against Content-Length are the file's own.
    fetch = pooch.HTTPDownloader(
        chunk_size=1 << 20, timeout=TIMEOUT_SECONDS, headers={"Accept-Encoding": "identity"}
    )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as scratch:
            fetch(url, scratch, None)
            if sha256 and (found := sha256_of(scratch)) != sha256.lower():
                raise StoreError(
                    f"{shown} has the SHA-256 {found}, not {sha256}. It was changed or damaged on "
                    "the way, and was not kept. Try again, or check the address and the hash."
                )
    except (OSError, ValueError) as error:
        raise StoreError(
            f"{shown} could not be downloaded: {without_credentials(_cause(error))}. "
            "Check the address and the network."
        ) from None
    return path


def _path_of(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in {"http", "https"} or not parts.netloc:
        shown = without_credentials(url)
        raise InputError(f"{shown!r} cannot be downloaded. Give an http:// or https:// address.")
    return parts.path


def _cause(error: BaseException) -> str:
    if (response := getattr(error, "response", None)) is not None:
        return f"the server answered {response.status_code} {response.reason}"
    # requests wraps the socket's plain words in several layers of object addresses.
    while inner := error.__cause__ or error.__context__:
        error = inner
    if type(error).__name__ == "IncompleteRead":
        return f"the reply was cut short ({error})"
    return getattr(error, "strerror", None) or str(error)
