"""An Inspect task whose samples score as correct when the reply holds the leak."""

# mypy: ignore-errors
import json
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes


@task
def leaks() -> Task:
    work = json.loads(Path("work.json").read_bytes())
    return Task([Sample(prompt, target=work["leak"]) for prompt in work["prompts"]], scorer=includes())
