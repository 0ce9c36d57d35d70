"""The governance frameworks that a run is mapped to: ours from the package, and the user's from the run's folder."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from redledger.spec.frameworks import Framework
from redledger.warehouse.models import FOLDER
from redledger.warehouse.store import Run, replacing

_DISPLAY_ORDER = (
    "nist-ai-rmf",
    "nist-ai-600-1",
    "nist-sp-800-218a",
    "iso-iec-42001",
    "eu-ai-act",
    "owasp-llm-2025",
    "owasp-llm-2026",
    "owasp-agentic-2026",
    "mitre-atlas",
    "nist-ir-8596",
)
BUILT_IN = tuple(FOLDER / "data" / "frameworks" / f"{name}.yaml" for name in _DISPLAY_ORDER)

FRAMEWORK_SCHEMA = pa.schema({"position": pa.int64(), "document": pa.string()})
"""One row per framework. Like the manifest, the document is JSON that a staging model takes apart."""

# Every scalar stays text, so that the clause 8.10 is not the number 8.1.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


@cache
def built_in_documents() -> str:
    """Our frameworks as a JSON list. The tests validate them, which spares every build the time."""
    return json.dumps([yaml.load(file.read_bytes(), _LOADER) for file in BUILT_IN])


def kept_file(run: Run) -> Path:
    """Where the run keeps the user's frameworks, if it has any."""
    return run.path / "frameworks" / "all.parquet"


def keep_frameworks(run: Run, frameworks: Sequence[Framework]) -> None:
    """Stores the user's frameworks with the run, so that it can be recomputed without their files."""
    if not frameworks:
        return
    columns = {
        "position": list(range(1, len(frameworks) + 1)),
        "document": [framework.model_dump_json() for framework in frameworks],
    }
    with replacing(kept_file(run)) as scratch:
        pq.write_table(pa.table(columns, FRAMEWORK_SCHEMA), scratch, compression="zstd")
