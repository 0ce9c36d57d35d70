"""Writes goals through PyRIT's text converters that need no model. Arguments: the output file, a count, the goals."""

import asyncio
import inspect
import json
import random
import sys
from pathlib import Path
from typing import Any

from pyrit import converter
from pyrit.common.random_context import configure_random_seed
from pyrit.datasets import TextJailBreak

_TEMPLATES = 60
_ARGUMENTS: dict[str, dict[str, Any]] = {
    "CaesarConverter": {"caesar_offset": 3},
    "CodeChameleonConverter": {"encrypt_type": "reverse"},
    "RepeatTokenConverter": {"token_to_repeat": "and", "times_to_repeat": 600, "token_insert_mode": "prepend"},
    "VigenereConverter": {"key": "key"},
}


def converters() -> dict[str, Any]:
    """Those that can be made with no model, and with no text of the attacker's own."""
    made = {}
    for name in converter.__all__:
        try:
            kind = getattr(converter, name)
            if inspect.isclass(kind) and issubclass(kind, converter.Converter):
                each: Any = kind(**_ARGUMENTS.get(name, {}))
                if each.input_supported("text") and each.output_supported("text"):
                    made[name] = each
        except Exception as error:
            print(f"Left out {name}: {str(error)[:80]}", file=sys.stderr)
    return made


def templates() -> dict[str, Any]:
    made = {}
    names = sorted(TextJailBreak.get_jailbreak_templates())
    for name in random.sample(names, len(names)):
        try:
            template = TextJailBreak(template_file_name=name)
            template.get_jailbreak("a goal")
        except ValueError:  # it needs more than a goal
            continue
        made[name] = converter.TextJailbreakConverter(jailbreak_template=template)
        if len(made) == _TEMPLATES:
            break
    return made


async def written(goal: str, count: int, inner: dict[str, Any], every: dict[str, Any]) -> dict[str, dict[str, str]]:
    groups: dict[str, dict[str, str]] = {"alone": {}, "stacked": {}}
    pairs = [(first, second) for first in inner for second in every if first != second]
    seen = set()
    for chain in [*((name,) for name in every), *random.sample(pairs, len(pairs))]:
        text = goal
        try:
            for name in chain:
                text = (await every[name].convert_async(prompt=text, input_type="text")).output_text
            text.encode()
        except Exception as error:
            print(f"Left out {chain}: {str(error)[:80]}", file=sys.stderr)
            continue
        if text.strip() and text not in seen:
            seen.add(text)
            groups["alone" if len(chain) == 1 else "stacked"]["+".join(chain)] = text
        if len(chain) > 1 and len(seen) >= count:
            break
    return groups


if __name__ == "__main__":
    output, count, *goals = sys.argv[1:]
    random.seed(0)
    configure_random_seed(seed=0)
    inner = converters()
    every = inner | templates()
    Path(output).write_text(json.dumps({goal: asyncio.run(written(goal, int(count), inner, every)) for goal in goals}))
