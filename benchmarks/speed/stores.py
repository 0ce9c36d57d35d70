"""Stores to start from, made by real runs against the mock and kept for the next time."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.speed.contenders import Redledger
from benchmarks.speed.mock import serving
from benchmarks.speed.track import Track, check
from benchmarks.speed.work import Work


def filled_store(track: Track, writer: Redledger, trials: int, runs: int) -> Path:
    """A store with that many runs of that many trials."""
    kept, work = track.folder / f"store of {writer.name}, {runs}x{trials}", Work(trials, latency_ms=0)
    if not kept.exists():
        print(f"Filling a store with {runs:,} x {trials:,} trials, untimed", file=sys.stderr)
        folder = track.fresh(f"{kept.name}.filling")
        with serving(work) as mock:
            command = writer.prepare(work, mock.url, folder)
            for _ in range(runs):
                subprocess.run(command, cwd=folder, capture_output=True)
        check(writer, work, folder)
        folder.rename(kept)
    return kept


def copy_store(kept: Path, folder: Path) -> None:
    """As hard links, since redledger changes no stored file in place."""
    shutil.copytree(kept, folder, copy_function=os.link, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.csv"))
    (folder / "evaluation.yaml").unlink()
