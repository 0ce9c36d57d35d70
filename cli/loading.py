"""Loading the pipeline, which is most of the time that a small run takes."""

import gc
import importlib
import sys

from redledger.expectations import process

_PIPELINE = "redledger.flows.jobs"
_YOUNG_OBJECTS = 50_000
"""Python's own 700 would collect several times for each round of requests in flight."""


def head_start() -> None:
    """Imports the pipeline while the quality checks' process starts on another core."""
    process.start()
    if _PIPELINE in sys.modules:
        return
    gc.disable()
    try:
        importlib.import_module(_PIPELINE)
    finally:
        gc.freeze()
        gc.set_threshold(_YOUNG_OBJECTS)
        gc.enable()
