"""A Prefect flow of your own, with a task of yours between two of redledger's.

python examples/own-flow/release.py examples/scheduled/evaluation.yaml
"""

import sys

import duckdb
from prefect import flow, get_run_logger, task

from redledger.flows import Result, tasks


@task
def log_longest_answer(evidence: tasks.Evidence) -> tasks.Evidence:
    """Reads the observations before they are scored. Returning `evidence` gives Prefect the edge to the next task."""
    attempts = duckdb.read_parquet(str(evidence.run.path / "attempts" / "*.parquet"))
    [(count, longest)] = attempts.aggregate("count(*), max(length(answer))").fetchall()
    get_run_logger().info("The longest of %s answers has %s characters.", count, longest)
    return evidence


@flow
def release(file: str, store: str = "evidence") -> Result:
    """Fails unless the release is accepted."""
    evidence = tasks.plan(file, store)
    evidence = tasks.send(evidence)
    evidence = tasks.search(evidence)
    evidence = log_longest_answer(evidence)
    evidence = tasks.detect(evidence)
    evidence = tasks.check_quality(evidence)
    evidence = tasks.decide(evidence)
    return tasks.gate(tasks.publish(evidence))


if __name__ == "__main__":
    print(release(*sys.argv[1:]).report)
