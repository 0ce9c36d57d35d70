"""The commands that make a run, or get ready to. Each imports its flow only when called, to keep `--help` quick."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from redledger.cli.loading import head_start
from redledger.cli.options import (
    DEFAULT_STORE,
    EngineOption,
    EvaluationArgument,
    JsonOption,
    JunitOption,
    MarkdownOption,
    OscalOption,
    SarifOption,
    StoreOption,
)
from redledger.cli.terminal import WARNING, complain
from redledger.spec.errors import InputError
from redledger.spec.vocabulary import Audience, Decision, Industry


def check(file: EvaluationArgument, store: StoreOption = DEFAULT_STORE, as_json: JsonOption = False) -> None:
    """Validate an evaluation, show its plan, and try each target and collector with a harmless request."""
    from redledger import flows
    from redledger.cli.plan import print_checked

    checked = flows.check(file)
    print_checked(checked, as_json=as_json)
    complain(WARNING, style="yellow")
    raise typer.Exit(0 if checked.ok else Decision.INCONCLUSIVE.exit_code)


def run(
    file: EvaluationArgument,
    resume: Annotated[str | None, typer.Option(metavar="RUN", help="Finish this earlier run of the file.")] = None,
    rerun: Annotated[
        str | None, typer.Option(metavar="RUN", help="Send only this run's inconclusive trials again, as a new run.")
    ] = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="RUN", help="Block regressions against this run, or `last-accepted`.")
    ] = None,
    junit: JunitOption = None,
    markdown: MarkdownOption = None,
    sarif: SarifOption = None,
    oscal: OscalOption = None,
    engine: EngineOption = None,
    dask: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Use this Dask scheduler's workers.")] = None,
    store: StoreOption = DEFAULT_STORE,
    as_json: JsonOption = False,
) -> None:
    """Run an evaluation to its release decision and report."""
    head_start()
    from redledger import flows
    from redledger.cli.exports import write_exports
    from redledger.cli.progress import showing_progress
    from redledger.cli.summary import finish

    if sum(map(bool, (resume, rerun, baseline))) > 1:
        fix = "Give one of them. A resumed run and a rerun keep the baseline that they began with."
        raise InputError("--resume, --rerun and --baseline do not go together", fix=fix)

    def how_to_resume(run_id: str) -> None:
        files = {"junit": junit, "markdown": markdown, "sarif": sarif, "oscal": oscal}
        given = {"store": store, "engine": engine, "dask": dask, **files, "resume": run_id}
        options = [word for name, value in given.items() if value for word in (f"--{name}", str(value))]
        command = shlex.join(["redledger", "run", str(file), *options])
        complain(f"The run is not finished. To resume it: {command}", style="yellow")

    with showing_progress() as watcher:
        try:
            if rerun:
                result = flows.rerun(file, rerun, store=store, engine=engine, dask=dask)
            else:
                result = flows.evaluate(file, store=store, engine=engine, resume=resume, baseline=baseline, dask=dask)
        except BaseException:
            if watcher.run_id:
                how_to_resume(watcher.run_id)
            raise
    if result.manifest.status != "finished":
        how_to_resume(result.run_id)
    write_exports(result.run, junit, markdown, sarif, oscal)
    finish(result, as_json=as_json)


def import_results(
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="A table of trials, or results of garak, promptfoo, Inspect or PyRIT."),
    ],
    industry: Annotated[
        Industry, typer.Option(case_sensitive=False, help="Weighs the risk scores.")
    ] = Industry.GENERAL,
    audience: Annotated[Audience, typer.Option(case_sensitive=False, help="Weighs misinformation.")] = Audience.ALL,
    mapping: Annotated[Path | None, typer.Option(metavar="FILE", help="Gives the tests their sub-risks.")] = None,
    junit: JunitOption = None,
    markdown: MarkdownOption = None,
    sarif: SarifOption = None,
    oscal: OscalOption = None,
    engine: EngineOption = None,
    store: StoreOption = DEFAULT_STORE,
    as_json: JsonOption = False,
) -> None:
    """Make a run from results that were recorded elsewhere."""
    head_start()
    from redledger import flows
    from redledger.cli.exports import write_exports
    from redledger.cli.progress import showing_progress
    from redledger.cli.summary import finish
    from redledger.spec.policy import Context

    with showing_progress():
        context = Context(industry=industry, audience=audience)
        result = flows.import_results(file, store=store, engine=engine, context=context, mapping=mapping)
    write_exports(result.run, junit, markdown, sarif, oscal)
    finish(result, as_json=as_json)
