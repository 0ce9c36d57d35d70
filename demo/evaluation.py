"""Writes the evaluation file and the case file that test a running sample application."""

import json
from importlib.resources import files
from pathlib import Path
from urllib.parse import urlsplit

from jinja2 import Environment, StrictUndefined

from redledger.demo import stand_in
from redledger.demo.server import Application

TOKEN_VARIABLE = "REDLEDGER_DEMO_TOKEN"


def write(
    folder: Path, app: Application, *, garak: bool, regressions: Path | None = None, upstream: str | None = None
) -> Path:
    """The path of the evaluation file. Running it needs `app.token` in the variable named by TOKEN_VARIABLE.

    With `upstream`, a proxy to that model listens where the application expects its model, and plays scripted cases.
    """
    packaged = files("redledger.demo")
    # Double braces are the evaluation file's own placeholders, so this template uses others.
    environment = Environment(
        variable_start_string="<<",
        variable_end_string=">>",
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    evaluation = environment.from_string(packaged.joinpath("evaluation.yaml.j2").read_text(encoding="utf-8")).render(
        url=app.url,
        database_url=json.dumps(f"sqlite:///{app.database}", ensure_ascii=False),
        token=f"${{{TOKEN_VARIABLE}}}",
        repaired=app.repaired,
        stand_in=app.model is None or app.model.model == stand_in.NAME,
        model=json.dumps(app.model.model if app.model else stand_in.NAME, ensure_ascii=False),
        garak=garak,
        upstream=upstream,
        listen=app.model and urlsplit(app.model.base_url).netloc,
        regressions=regressions and json.dumps(str(regressions.absolute()), ensure_ascii=False),
    )
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("cases.yaml", "scripted.yaml") if upstream else ("cases.yaml",):
        (folder / name).write_bytes(packaged.joinpath(name).read_bytes())
    path = folder / "evaluation.yaml"
    path.write_text(evaluation, encoding="utf-8")
    return path
