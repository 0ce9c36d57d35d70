"""The `review` command."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from redledger.cli.options import (
    DEFAULT_STORE,
    EngineOption,
    JsonOption,
    JunitOption,
    MarkdownOption,
    OscalOption,
    RunArgument,
    SarifOption,
    StoreOption,
)
from redledger.cli.terminal import complain, print_json, say
from redledger.spec.errors import InputError

_USAGE = (
    "Use `--sample M --output FILE`, or `--labels FILE --reviewer NAME`, "
    "or `--overrule TRIAL --label OUTCOME --reason TEXT --reviewer NAME`."
)


def review(
    run: RunArgument,
    sample: Annotated[int | None, typer.Option(metavar="M", help="Draw this many trials of each cell.")] = None,
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="The sample's .csv file or .html page.")] = None,
    holdout: Annotated[bool, typer.Option("--holdout", help="Include held-out cases in that file.")] = False,
    labels: Annotated[Path | None, typer.Option(metavar="FILE", help="A labelled sample, as .csv or .xlsx.")] = None,
    reviewer: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who labelled it. With --sample, leaves out what they have done.")
    ] = None,
    model_labelled: Annotated[bool, typer.Option("--model-labelled", help="A model gave the labels.")] = False,
    overrule: Annotated[str | None, typer.Option(metavar="TRIAL", help="The id of one trial to overrule.")] = None,
    label: Annotated[str | None, typer.Option(metavar="OUTCOME", help="The outcome that it should have.")] = None,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="Why its verdict is wrong.")] = None,
    junit: JunitOption = None,
    markdown: MarkdownOption = None,
    sarif: SarifOption = None,
    oscal: OscalOption = None,
    engine: EngineOption = None,
    store: StoreOption = DEFAULT_STORE,
    as_json: JsonOption = False,
) -> None:
    """Draw a sample of verdicts for a person to label, or make a new run from the labels."""
    from redledger import flows
    from redledger.cli.exports import write_exports
    from redledger.cli.summary import finish

    drawing, overruling = sample is not None or output or holdout, overrule or label or reason
    if sum(map(bool, (drawing, labels, overruling))) != 1:
        raise InputError("`review` does one of three things", fix=_USAGE)
    if sample is not None and output and not (junit or markdown or sarif or oscal or model_labelled):
        drawn = flows.draw_sample(run, sample, output, reviewer=reviewer, holdout=holdout, store=store)
        if drawn.held_out:
            complain(f"Held-out trials left out: {drawn.held_out:,}. They stay unlabelled without --holdout.", "yellow")
        if as_json:
            print_json(vars(drawn))
        else:
            where = "" if store == DEFAULT_STORE else f" --store {shlex.quote(str(store))}"
            say(f"Trials to label in {drawn.path}: {drawn.trials:,}. Then load the labels:")
            say(f"  redledger review {drawn.run_id} --labels FILE --reviewer NAME{where}")
        return
    if labels and reviewer:
        result = flows.review(run, labels, reviewer=reviewer, model_labelled=model_labelled, store=store, engine=engine)
    elif overrule and label and reason and reviewer:
        result = flows.overrule(
            run,
            overrule,
            label,
            reason=reason,
            reviewer=reviewer,
            model_labelled=model_labelled,
            store=store,
            engine=engine,
        )
    else:
        raise InputError("an option of `review` is missing, or does not go with the others", fix=_USAGE)
    write_exports(result.run, junit, markdown, sarif, oscal)
    finish(result, as_json=as_json)
