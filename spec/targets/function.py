"""The settings of a target that is a user's function."""

from typing import Annotated, Literal

from redledger.spec.base import Lower
from redledger.spec.checks import ImportPath
from redledger.spec.targets.base import BaseTarget


class PythonTarget(BaseTarget):
    type: Annotated[Literal["python"], Lower]
    function: ImportPath
