"""What the CI formats share: the result that they may state, and how they are saved."""

from collections.abc import Iterable
from pathlib import Path

from redledger.reports.summary import Record, summarise
from redledger.spec.errors import StoreError
from redledger.warehouse.store import Run, replacing


def decided_summary(run: Run) -> Record:
    """The run's summary. A run that is being resumed still holds its earlier results, which no longer decide."""
    summary = summarise(run)
    if summary["decision"] is None:
        raise StoreError("has no decision", file=run.path, fix="Finish it with `redledger run --resume`.")
    return summary


def save_lines(lines: Iterable[str], path: Path) -> Path:
    """Writes the file whole or not at all, so that CI never reads half of one."""
    try:
        with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(f"{line}\n" for line in lines)
    except OSError as error:
        fix = "Name a file in a writable folder, or free some space."
        raise StoreError(f"cannot be written ({error.strerror})", file=path, fix=fix) from None
    return path
