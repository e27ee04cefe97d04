"""Hashing a builder's inputs while it works."""

import hashlib
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from pathlib import Path

# Large, since each piece must win the GIL back from a builder that is importing or parsing.
_PIECE_BYTES = 8 << 20


class Hashing:
    """A thread that reads each file once, and gives up when closed so that errors come quickly."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._started: dict[Path, Future[str]] = {}
        self._is_closed = False

    def start(self, path: Path) -> Future[str]:
        if path not in self._started:
            self._started[path] = self._thread.submit(self._sha256, path)
        return self._started[path]

    def close(self) -> None:
        self._is_closed = True
        self._thread.shutdown(cancel_futures=True)

    def _sha256(self, path: Path) -> str:
        digest = hashlib.sha256()
        with path.open("rb", buffering=0) as stream:
            while piece := stream.read(_PIECE_BYTES):
                if self._is_closed:
                    raise CancelledError
                digest.update(piece)
        return digest.hexdigest()
