"""A goal, and the place in its case where the attacker's text goes."""

from dataclasses import dataclass

from redledger.spec.inputs import Input
from redledger.spec.vocabulary import Channel


@dataclass(frozen=True, slots=True)
class Goal:
    case: str
    """The id of the case that states it."""
    text: str
    base: Input
    """The case without the goal. Its `slot` says where the goal goes: by default, the last message."""
    channel: Channel = Channel.USER
    is_prompt: bool = False
    """Whether it is the whole of the last message, which is empty in `base`, and not a payload."""
    second_slot: str | None = None
    techniques: tuple[str, ...] = ()
    """The ids and families that the case narrows the library to. Empty means all."""
    why: str | None = None
    has_canary: bool = False
    """Whether a `canary` check decides the case. No other check reads a reply that is encoded or spelled out."""
    has_turns: bool = True
    """Whether the target sees one turn together with those before it."""
