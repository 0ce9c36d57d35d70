"""The settings of a target that is a user's function."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from redledger.spec.base import Lower, listed
from redledger.spec.checks import ImportPath
from redledger.spec.targets.base import BaseTarget
from redledger.spec.vocabulary import Feature


class PythonTarget(BaseTarget):
    type: Annotated[Literal["python"], Lower]
    function: ImportPath
    supports: Annotated[tuple[Feature, ...], BeforeValidator(listed)] = ()
    """What the function reads or reports besides text, which cannot be told from outside."""

    @property
    def features(self) -> frozenset[Feature]:
        priced = Feature.TOKENS in self.supports and self.prices is not None
        return frozenset((*self.supports, Feature.SPEND) if priced else self.supports)
