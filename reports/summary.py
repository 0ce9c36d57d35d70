"""A run's result as plain data, from which the terminal's summary and the JSON are printed."""

from typing import Any

from redledger.warehouse.build import result_files
from redledger.warehouse.connections import Connection
from redledger.warehouse.integrity import head_at
from redledger.warehouse.own.building import model_statuses
from redledger.warehouse.query import open_results
from redledger.warehouse.store import Run

Record = dict[str, Any]
MEANINGS = {
    "accepted": "the evidence meets the policy, for these cases and this configuration only",
    "blocked": "do not release",
    "inconclusive": "the evidence does not support a release",
}
_PER_TARGET = {
    "reasons": ("decision_reasons", "position"),
    "risk_scores": ("risk_scores", "metric desc, list_position(['system', 'users', 'others'], dimension)"),
    "limits": ("limits", "code, text"),
    "searches": ("searches", "verdict, test, goal"),
}


def summarise(run: Run) -> Record:
    """The decision, every denominator and the reasons, for each target. It holds no prompt or reply."""
    manifest, held = run.manifest(), result_files(run)
    with open_results(run) as connection:
        targets = records(
            connection, "select d.* exclude (run_id) from decisions d join targets using (target) order by position"
        )
        for target in targets:
            for key, (table, order) in _PER_TARGET.items():
                sql = f"select * exclude (run_id, target) from {table} where target = ? order by {order}"
                target[key] = records(connection, sql, target["target"]) if table in held else []
    return {
        "run_id": run.id,
        "name": manifest.name,
        "status": manifest.status,
        "decision": manifest.decision,
        "exit_code": manifest.decision.exit_code if manifest.decision else None,
        "parent": manifest.parent,
        "baseline": manifest.baseline,
        "chain_head": head_at(run),
        "targets": targets,
        "own_models": model_statuses(run),
        "report": str(run.report_path),
    }


def records(connection: Connection, sql: str, *parameters: Any) -> list[Record]:
    result = connection.execute(sql, parameters)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]
