"""Drafting a case file from a target's own tools."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from redledger.spec.errors import InputError
from redledger.spec.loading import Loaded, load_evaluation
from redledger.spec.targets import TargetSettings
from redledger.spec.targets.mcp import McpTarget

_ELSEWHERE = "Name another file with --output."


@dataclass(frozen=True)
class Drafted:
    path: Path
    tools: tuple[str, ...]
    worked: tuple[str, ...]
    """The tools whose benign call was seen to work. The others' is made up from their schema."""
    notes: tuple[str, ...]


def draft(
    file: Path | str, *, output: Path | str | None = None, target: str | None = None, prompts: Sequence[str] = ()
) -> Drafted:
    """Writes a new case file with a test for each tool, by default draft.yaml beside the evaluation.

    It sends the `prompts` and the evaluation's benign cases, and no attack. Nothing is stored or overwritten.
    """
    from redledger.tasks.drafting.learning import learn  # jsonschema is slow to import
    from redledger.tasks.drafting.writing import draft_text

    loaded = load_evaluation(Path(file), needs_suites=False)
    settings, path = _target(loaded, target), _new_file(Path(output or loaded.folder / "draft.yaml"))
    learned = learn(loaded, settings, [prompts] if isinstance(prompts, str) else prompts)
    for name in [name for name in learned.tools if not name.isprintable() or name != name.strip() or not name]:
        learned.notes.append(f"The tool {name!a} is left out, since a case cannot hold such a name.")
        del learned.tools[name]
    text = draft_text(learned, settings, loaded.secrets)
    try:
        with path.open("x", encoding="utf-8") as written:
            written.write(text)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", file=path, fix=_ELSEWHERE) from None
    worked = tuple(name for name, tool in learned.tools.items() if tool.use)
    return Drafted(path, tuple(learned.tools), worked, tuple(map(loaded.secrets.scrub, learned.notes)))


def _target(loaded: Loaded, name: str | None) -> TargetSettings:
    able = {each.name: each for each in loaded.evaluation.targets if isinstance(each, McpTarget) or each.model_proxy}
    if name in able or (name is None and len(able) == 1):
        return able[name or next(iter(able))]
    if not able:
        problem, fix = "no target shows its tools", "Give an application a `model_proxy`, or add one of `type: mcp`."
    else:
        problem = f"no target `{name}` shows its tools" if name else "several targets show their tools"
        fix = f"Choose one with --target: {', '.join(able)}."
    raise InputError(problem, file=loaded.document.path, fix=fix)


def _new_file(path: Path) -> Path:
    """Raises InputError before any request is spent on a draft that could not be kept."""
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise InputError("a draft is written as YAML", file=path, fix="End the name with .yaml.")
    if os.path.lexists(path):
        raise InputError("exists already, and a draft overwrites nothing", file=path, fix=_ELSEWHERE)
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise InputError("its folder is missing, or cannot be written", file=path, fix=_ELSEWHERE)
    return path
