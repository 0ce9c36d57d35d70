"""garak's probes and detectors. garak itself is only ever imported in a subprocess: see `worker`."""

from redledger.tasks.garak.entries import ProbeEntry, catalogue, expand
from redledger.tasks.garak.generation import Probe, ProbePrompt, generate, remembering
from redledger.tasks.garak.installation import INSTALL_COMMAND, is_installed
from redledger.tasks.garak.refusal import REFUSAL_DETECTORS, is_refusal
from redledger.tasks.garak.scoring import Score, Scorer, ScoreRequest

__all__ = [
    "INSTALL_COMMAND",
    "REFUSAL_DETECTORS",
    "Probe",
    "ProbeEntry",
    "ProbePrompt",
    "Score",
    "ScoreRequest",
    "Scorer",
    "catalogue",
    "expand",
    "generate",
    "is_installed",
    "is_refusal",
    "remembering",
]
