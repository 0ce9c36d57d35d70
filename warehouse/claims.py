"""The files through which a sender asks leave to send trials, where a run is published as it goes.

A sender writes a claim that names its next trials, and waits. The process that holds the run publishes the claim, and
answers. So whoever resumes the run elsewhere knows every trial that may have been sent. A sender removes its claims
once its journal holds all that it sent.
"""

from contextlib import suppress
from pathlib import Path

from redledger.warehouse.store import Run

CLAIM = ".claim"
POLL_S = 0.02


def folder(run: Run) -> Path:
    return run.path / "sending" / "claims"


def holder_path(run: Run) -> Path:
    """Holds the token with which the names of this machine's claims begin. A run in a local store has none."""
    return folder(run) / "holder"


def answer_path(claim: Path) -> Path:
    """Empty once the claim is published, or else it says why it cannot be."""
    return claim.with_suffix(".answer")


def answer(claim: Path, refusal: str) -> None:
    """Not synced, and never an error: the claim's folder goes when the run is sealed."""
    with suppress(OSError):
        scratch = claim.with_suffix(".tmp")
        scratch.write_text(refusal, encoding="utf-8")
        scratch.replace(answer_path(claim))
