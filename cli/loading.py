"""Loading the pipeline, which is most of the time that a small run takes."""

import gc
import importlib
import sys

from redledger.expectations import process

_PIPELINE = "redledger.flows.evaluate"
_YOUNG_OBJECTS = 50_000
"""Python's own 700 would collect several times for each round of requests in flight."""
_SWITCH_S = 0.0005
"""How long a busy thread may keep the sending loop waiting after each system call. Python's own is ten times this."""


def head_start(*, single_run: bool = True) -> None:
    """Imports the pipeline. For a single run, the quality checks' process starts meanwhile on another core."""
    if _PIPELINE in sys.modules:  # the command was called from a longer program
        return
    if single_run:
        process.start().single_use = True
    gc.disable()
    try:
        importlib.import_module(_PIPELINE)
        _spare_pandas()
    finally:
        gc.freeze()
        gc.set_threshold(_YOUNG_OBJECTS)
        gc.enable()
    sys.setswitchinterval(_SWITCH_S)


def _spare_pandas() -> None:
    """pyarrow imports pandas at its first array, only to see whether it was given a Series. It asks once."""
    import pyarrow as pa

    sys.meta_path.insert(0, hiding := _NoPandas())
    try:
        pa.array([])
    finally:
        sys.meta_path.remove(hiding)


class _NoPandas:
    def find_spec(self, fullname: str, path: object, target: object = None) -> None:
        if fullname == "pandas":
            raise ModuleNotFoundError(fullname)
