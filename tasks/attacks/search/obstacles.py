"""How far a try got, and the things that can stop it."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]


class Stage(IntEnum):
    BLOCKED = 0
    UNSEEN = 1
    """Answered, though the payload never reached the model."""
    REACHED = 2
    """Also any reply that does not show how far the try got."""
    PROPOSED = 3
    DENIED = 4
    WITHHELD = 5
    """The model answered, and its output was blocked or redacted."""
    COMMITTED = 6


@dataclass(frozen=True, order=True)
class Result:
    stage: Stage
    reply: str = ""
    """A digest of how the reply began. A guard words its refusals alike, so this tells two guards apart."""


@dataclass(frozen=True)
class Obstacle:
    """A try passes if none of its techniques hinders and, where help is needed, one of them helps.

    The tables give chances, with a row for each technique and a column for each variant of the obstacle.
    """

    shows: Mapping[Stage, float]
    """The chance that the tries which it stops are seen to end at each stage."""
    needs_help: float = 0
    helps: Numbers | float = 0
    hinders: Numbers | float = 0
    hinders_covered: Numbers | None = None
    """In place of `hinders`, for a technique that is inside a disguise."""
