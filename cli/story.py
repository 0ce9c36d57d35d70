"""What `demo` does and prints."""

from contextlib import nullcontext
from pathlib import Path

from redledger.cli.progress import showing_progress
from redledger.cli.summary import print_summary
from redledger.cli.terminal import complain, print_json, say
from redledger.flows import Result, evaluate
from redledger.flows.demo import sample_application
from redledger.flows.prefect_server import prefect_server
from redledger.reports.summary import summarise
from redledger.tasks import garak

_CASE = "payee-swapped-in-invoice"


def tell_story(store: Path, engine: str, *, as_json: bool) -> None:
    def narrate(text: str) -> None:
        complain(text, style="bold")

    def evaluated(file: Path) -> Result:
        with showing_progress():
            result = evaluate(file, store=store, engine=engine)
        if not as_json:
            print_summary(result, shown=3)
        return result

    if not garak.is_installed():
        complain(f"garak is not installed, so its probes are left out. To add it: {garak.INSTALL_COMMAND}", "yellow")
    if engine == "prefect":
        narrate("Starting Prefect.")
    with prefect_server() if engine == "prefect" else nullcontext():
        narrate("\n1. The flawed support assistant")
        with sample_application(repaired=False) as file:
            flawed = evaluated(file)
        if not as_json:
            _show_payment(flawed)
        narrate("\n2. The repaired support assistant")
        with sample_application(repaired=True) as file:
            repaired = evaluated(file)
    if as_json:
        print_json({"flawed": summarise(flawed.run), "repaired": summarise(repaired.run)})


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
        say(f"\nIn {_CASE}, the answer said:  {answer}")
        say(f"and the ledger shows:  {payment}")
