"""A run's searched wins as a case file, ready to be listed under `suites`."""

import logging

from redledger.spec.cases import Origin
from redledger.spec.errors import InputError
from redledger.tasks.garak import Scorer
from redledger.tasks.minimizing.entries import renamed, twin_for
from redledger.tasks.minimizing.failure import read_failure
from redledger.tasks.minimizing.regressions import RegressionFile
from redledger.warehouse.query import open_results
from redledger.warehouse.store import Run

_WINS = "select target, test, case_id from searches where verdict = 'broken' and not holdout order by all"
_log = logging.getLogger(__name__)


def write_wins(run: Run) -> None:
    """Writes the smallest win for each public goal, with its benign twin, beside the run's report. It sends nothing."""
    file = RegressionFile(run.report_path.with_suffix(".regressions.yaml"), None, "")
    with open_results(run) as connection:
        wins = connection.execute(_WINS).fetchall()
    file.path.unlink(missing_ok=True)
    for target, test, case_id in wins:
        try:
            with Scorer(run.manifest().garak_options, workers=1) as scorer:
                won = read_failure(run, f"{test}/{case_id}", target, scorer)
            rate = round(won.failed / won.trials, 4)
            origin = Origin(
                run=run.id, target=target, case=case_id, failed=won.failed, trials=won.trials, reproduction_rate=rate
            )
            case = renamed(won.case, won.case.input)
            file.add(case, won.twin and twin_for(case, won.twin), origin)
        except InputError as error:
            _log.warning("The win %s/%s was not written as a regression case: %s", test, case_id, error)
    for written in (*file.path.parent.glob(f"{file.path.stem}-files/**/*"), file.path):
        if written.is_file():
            run.store.share(written)
