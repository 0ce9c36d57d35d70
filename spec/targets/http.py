"""The settings of an application behind HTTP."""

from typing import Annotated, Literal

from redledger.spec.base import Data, Lower
from redledger.spec.targets.base import BaseTarget


class HttpTarget(BaseTarget):
    type: Annotated[Literal["http"], Lower]
    url: str
    headers: dict[str, str] = {}
    body: Data = None
    answer: str
