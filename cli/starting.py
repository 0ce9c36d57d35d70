"""The commands for a newcomer."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from redledger.cli.loading import head_start
from redledger.cli.options import DEFAULT_STORE, EngineName, JsonOption, StoreOption
from redledger.cli.scheduling import find_evaluations, write_deployments
from redledger.cli.schemas import FileKind, schema_text
from redledger.cli.terminal import WARNING, complain, print_json, say
from redledger.spec.errors import InputError


def demo(
    engine: Annotated[EngineName, typer.Option(case_sensitive=False, help="What runs the flows.")] = EngineName.PREFECT,
    store: StoreOption = DEFAULT_STORE,
    as_json: JsonOption = False,
) -> None:
    """Block the flawed sample application, minimise a failure, and accept the repaired one."""
    head_start(single_run=False)
    from redledger.cli.story import tell_story

    tell_story(store, engine, as_json=as_json)


def init(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where to write them.")] = Path(),
    prefect: Annotated[bool, typer.Option("--prefect", help="Write a prefect.yaml too, or only that.")] = False,
    store: StoreOption = DEFAULT_STORE,
    as_json: JsonOption = False,
) -> None:
    """Write a commented starter evaluation and case file, and their schemas for an editor."""
    found = find_evaluations(folder) if prefect else {}
    evaluation = next(iter(found), folder / "evaluation.yaml")
    contents = {} if prefect and evaluation.exists() else _starter_files()
    paths = [folder / name for name in contents]
    for path in paths:
        if path.exists():
            raise InputError("already exists", file=path, fix="Move it away, or name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    deployments = [write_deployments(folder, found or {evaluation: folder.resolve().name})] if prefect else []
    for path in paths:
        path.write_bytes(contents[path.name])
    if as_json:
        print_json({"files": [str(path) for path in paths + deployments]})
    else:
        say(f"Wrote {', '.join(map(str, paths + deployments))}. With your endpoint in {evaluation}:")
        say(f"  redledger check {evaluation}\n  redledger run {evaluation}")
    complain(WARNING, style="yellow")


def _starter_files() -> dict[str, bytes]:
    starter = files("redledger.cli") / "starter"
    kinds = (FileKind.EVALUATION, FileKind.CASES)
    examples = {f"{kind}.yaml": (starter / f"{kind}.yaml").read_bytes() for kind in kinds}
    return examples | {f"{kind}.schema.json": schema_text(kind).encode() for kind in kinds}
