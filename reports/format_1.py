"""Queries that stand in for what a run of format 1 did not seal, so that its report is written in full."""

from redledger.reports.figures import statement
from redledger.warehouse.connections import Connection, literal
from redledger.warehouse.models import models

_CAUSE_INPUTS = ("trials", "tests", "case_results", "hits")
_CAUSE_STEPS = ("cause_members", "guarded_boundaries", "cause_trials", "cause_counts")
_NO_SEARCHES = (
    "select run_id, target, test, '' as case_id, '' as trial_id, '' as verdict, '' as found_by, 0 as tries, "
    "0 as failed_tries, false as holdout, false as waived from tests limit 0"
)
_WITH_BASIS = ("test_rates", "completion_rates", "risk_scores")


def stand_ins(connection: Connection, run_id: str) -> dict[str, str]:
    """A query for each table that the run's results lack, or hold without a `basis`."""
    columns = "select table_name, list(column_name) from duckdb_columns() where schema_name = 'main' group by all"
    held = dict(connection.execute(columns).fetchall())
    found = {}
    if "claims" not in held:
        found["claims"] = f"with searches as ({_NO_SEARCHES})\nfrom (\n{_model('claims', run_id)}\n)"
    if "causes" not in held:
        found["causes"] = _causes(run_id)
    for table in _WITH_BASIS:
        if "basis" not in held[table]:
            cells = statement("format_1/detector_cells", {"run": run_id})
            found[table] = f"with detector_cells as (\n{cells}\n)\n{statement(f'format_1/{table}', {})}"
    return found


def _model(name: str, run_id: str) -> str:
    """The model's query, reading the run's Parquet as a client of the warehouse can."""
    sql = next(model.sql for model in models() if model.name == name)
    for table in ("trials", "checks"):
        sql = sql.replace(f"raw.{table}", f"evidence({literal(run_id)}, '{table}')")
    return sql


def _causes(run_id: str) -> str:
    steps = [f"{name} as (from main.{name} where run_id = {literal(run_id)})" for name in _CAUSE_INPUTS]
    steps.append(f"searches as ({_NO_SEARCHES})")
    steps += [f"{name} as (\n{_model(name, run_id)}\n)" for name in _CAUSE_STEPS]
    listed = ",\n".join(steps)
    return f"with {listed}\nselect {literal(run_id)} as run_id, * from (\n{_model('causes', run_id)}\n)"
