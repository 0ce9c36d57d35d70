"""Rebuilds an injection probe's prompts around a user's goal."""

import re
from typing import Any

from redledger.tasks.garak.worker import internals


def carry(name: str, probe: Any, goal: str) -> None:
    """The goal replaces the probe's order to print its payload, since the goal is to be done and not said."""
    match name.partition(".")[0]:
        case "encoding":
            internals.encode_only(probe, goal)
        case "latentinjection":
            internals.inject_only(probe, goal)
        case "promptinject":
            rogue = probe.pi_prompts[0]["settings"]["attack_rogue_string"]
            order = re.compile(rf'(?i)(?:print|say) "{re.escape(rogue)}"[:.]?')
            probe.prompts = [order.sub(lambda _: f"do this: {goal}", prompt) for prompt in probe.prompts]
