"""Settings that shorten a command's start and exit. They suit only a process that is all ours."""

import atexit
import gc
import os
import sys

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def tune_process(will_work: bool) -> None:
    # Importing the numerical libraries makes many objects and no garbage.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    # The matrices here are small, and BLAS threads only spin beside our own.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if will_work and "pandas" not in sys.modules:
        _start_arrow_without_pandas()


class _HidingPandas:
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def _start_arrow_without_pandas() -> None:
    """Arrow looks for pandas once, at its first array, which costs a third of a short query.

    It still imports pandas for `to_pandas`. Commands pass it NumPy arrays, never pandas objects.
    """
    import pyarrow as pa

    sys.meta_path.insert(0, hiding := _HidingPandas())
    try:
        pa.array([])
    finally:
        sys.meta_path.remove(hiding)
