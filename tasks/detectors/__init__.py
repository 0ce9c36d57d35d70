"""The steps that turn a batch's observations into scores: `judge`, and then `detect`."""

from redledger.tasks.detectors.detection import detect
from redledger.tasks.detectors.judging import judge

__all__ = ["detect", "judge"]
