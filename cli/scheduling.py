"""Running unattended: a project's `prefect.yaml`, and a local server and worker for it."""

import json
import re
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Annotated

import typer

from redledger.cli.terminal import complain, say
from redledger.spec.errors import InputError

_FILE = Path("prefect.yaml")


def find_evaluations(folder: Path) -> dict[Path, str]:
    """The name of each evaluation in the folder, and in folders up to two below it that are not hidden."""
    from redledger.spec.files.documents import read_document

    found = {}
    for path in sorted(path for depth in range(3) for path in folder.glob("[!.]*/" * depth + "[!.]*.y*ml")):
        if path.is_file() and re.search(rb"""(^|[{,] *)["']?targets["']? *:""", path.read_bytes(), re.MULTILINE):
            data = read_document(path).data
            if isinstance(data, dict) and {"name", "targets"} <= data.keys():
                found[path] = str(data["name"])
    return found


def write_deployments(folder: Path, evaluations: dict[Path, str]) -> Path:
    """The path of a new `prefect.yaml`, whose deployments are named for these evaluations."""
    path = folder / _FILE
    if path.exists():
        raise InputError("already exists", file=path, fix="Move it away, or name another folder.")
    named: dict[str, Path] = {}
    for file, name in evaluations.items():
        prefix = "-".join(re.findall(r"\w+", name.lower())) or "evaluation"
        if named.setdefault(prefix, file) != file:
            problem = f"would share the deployment `{prefix}-nightly` with {named[prefix]}"
            raise InputError(problem, file=file, place="name", fix="Give each evaluation a name of its own.")
    starter = files("redledger.cli").joinpath("starter", path.name).read_text(encoding="utf-8")
    head, key, deployments = starter.partition("deployments:\n")
    entries = (
        Template(deployments).substitute(
            name=name, file=json.dumps(file.relative_to(folder).as_posix(), ensure_ascii=False)
        )
        for name, file in named.items()
    )
    folder.mkdir(parents=True, exist_ok=True)
    path.write_text(head + key + "\n".join(entries), encoding="utf-8")
    return path


def serve(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The deployments.")] = _FILE,
    port: Annotated[int, typer.Option(min=0, max=65_535, help="On 127.0.0.1. With 0, any free port.")] = 4200,
) -> None:
    """Run the deployments of prefect.yaml on a local Prefect server and worker, until Ctrl-C."""
    from redledger.flows.serving import serving

    complain("Starting Prefect.", style="bold")
    with serving(file, port) as served:
        say(f"Deployed: {', '.join(served.deployments)}")
        say(f"UI:       {served.api_url.removesuffix('/api')}")
        say(f"For `prefect` and `redledger run` in another terminal: export PREFECT_API_URL={served.api_url}")
        raise InputError(f"Prefect's {served.wait()} ended", fix="See its messages above, and start again.")
