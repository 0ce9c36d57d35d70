"""The steps that turn a batch's observations into scores: `judge`, and then `detect`."""

from redledger.tasks.detectors.detection import detect
from redledger.tasks.detectors.judging import judge
from redledger.tasks.detectors.user_checks import Record

__all__ = ["Record", "detect", "judge"]
