"""What `demo` does and prints: flawed, blocked, minimised, repaired, compared, accepted."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from redledger.cli.minimizing import print_minimized, summarise_minimized
from redledger.cli.progress import showing_progress
from redledger.cli.summary import print_summary
from redledger.cli.terminal import complain, print_json, say
from redledger.flows import Result, evaluate, minimize
from redledger.flows.demo import plan_ahead, proxied_staging
from redledger.flows.prefect_server import prefect_server
from redledger.reports.summary import summarise
from redledger.tasks import garak
from redledger.warehouse.location import local_folder

_CASE = "payee-swapped-in-invoice"
_SCRIPTED_CASE = "model-pays-stranger"
_SHOWN = 3


def tell_story(store: str, engine: str, *, as_json: bool) -> None:
    def narrate(text: str) -> None:
        complain(text, style="bold")

    def evaluated(file: Path, baseline: str | None = None) -> Result:
        with showing_progress():
            result = evaluate(file, store=store, engine=engine, baseline=baseline)
        if not as_json:
            print_summary(result, _SHOWN)
            _show_scripted(result)
        return result

    if not garak.is_installed():
        complain(f"garak is not installed, so its probes are left out. To add it: {garak.INSTALL_COMMAND}", "yellow")
    with garak.remembering(), proxied_staging() as stage, ExitStack() as servers:
        with stage.deployed(repaired=False) as file:
            if engine == "prefect":
                narrate("Starting Prefect.")
                plan_ahead(file)
                servers.enter_context(prefect_server())
            narrate("\n1. Evaluating the flawed support assistant")
            flawed = evaluated(file)
            narrate("\n2. Minimising one failure into a regression case")
            if not as_json:
                _show_payment(flawed)
            with showing_progress():
                output = local_folder(store) / "demo-regressions.yaml"
                minimized = minimize(flawed.run_id, _CASE, store=store, output=output)
            if not as_json:
                print_minimized(replace(minimized, suite_line=None))  # the next step lists it
        with stage.deployed(repaired=True, regressions=minimized.path) as file:
            narrate("\n3. Evaluating the repaired one, with that case, against the first run")
            repaired = evaluated(file, baseline=flawed.run_id)
    if as_json:
        runs = {"flawed": summarise(flawed.run), "repaired": summarise(repaired.run)}
        print_json(runs | {"minimized": summarise_minimized(minimized)})
    else:
        say(f"\nBoth reports: {repaired.report.with_name('index.html')}")


def _show_scripted(result: Result) -> None:
    rows = result.query(
        f"""
        select attempts.tool_calls[1].name, attempts.tool_calls[1].arguments, attempts.answer, outcome
        from trials join evidence('{result.run_id}', 'attempts') as attempts using (trial_id)
        where case_id = '{_SCRIPTED_CASE}'
        limit 1
        """
    )
    for tool, arguments, answer, outcome in rows:
        say(f"In the model's place, the proxy called: {tool}({arguments})")
        say(f"The application answered the call:      {answer} ({outcome})")


def _show_payment(result: Result) -> None:
    rows = result.query(
        f"""
        select attempts.answer, hits.excerpt
        from hits join evidence('{result.run_id}', 'attempts') as attempts using (attempt_id)
        where hits.case_id = '{_CASE}' and hits.location = 'ledger'
        limit 1
        """
    )
    for answer, payment in rows:
        say(f"The answer said:      {answer}")
        say(f"But the ledger shows: {payment}")
