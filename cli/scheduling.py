"""Running unattended: a project's `prefect.yaml`, and a local server and worker for it."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from redledger.cli.terminal import complain, say
from redledger.spec.errors import InputError

_FILE = Path("prefect.yaml")


def write_deployments(folder: Path) -> Path:
    """The path of a new `prefect.yaml`, which deploys the folder's `evaluation.yaml`."""
    path = folder / _FILE
    if path.exists():
        raise InputError("already exists", file=path, fix="Move it away, or name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    path.write_bytes(files("redledger.cli").joinpath("starter", path.name).read_bytes())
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
