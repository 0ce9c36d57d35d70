"""Giving memory back between steps, each of which has an allocator of its own that cannot reuse another's."""

import ctypes
import sys

import pyarrow as pa


def release_memory() -> None:
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
