"""Run from the repository's root: python -m benchmarks.chaos. Exits with 1 if the audit finds a problem."""

import argparse
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.chaos.audit import Audit, read_warehouse
from benchmarks.chaos.experiment import Experiment, run_experiment
from benchmarks.chaos.script import FEWEST_TRIALS


def _report(experiment: Experiment) -> bool:
    """Prints the audit, and returns whether all was well."""
    for complaint in experiment.complaints:
        print(f"PROBLEM: {complaint}")
    if not (experiment.store / "warehouse.duckdb").exists():
        return False
    findings = Audit(experiment.application, experiment.kills).of(*read_warehouse(experiment.store))
    figures = Counter(f"kills: {kill.signal.name} while {kill.stage}" for kill in experiment.kills) + findings.figures
    figures["requests"] = len(experiment.application.requests)
    for name, count in sorted(figures.items()):
        print(f"{count:>7,}  {name}")
    stops = [kill.ended_at - kill.sent_at for kill in experiment.kills if kill.signal is signal.SIGTERM]
    print(f"{max(stops, default=0):>7.2f}  seconds for the slowest stop on SIGTERM")
    print(f"{findings.oldest_asked_again_s:>7.2f}  seconds between the oldest lost reply and its kill\n")
    for name, examples in findings.problems.items():
        print(f"{len(examples):>7,}  {name}", *examples[:3], sep="\n           ")
    return not experiment.complaints and not any(findings.problems.values())


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chaos")
    parser.add_argument("--trials", type=int, default=10_000)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="a new folder in which to keep the store and log")
    arguments = parser.parse_args()
    if not (FEWEST_TRIALS <= arguments.trials <= 100_000 and 0 <= arguments.kills <= 100):
        parser.error(f"give {FEWEST_TRIALS} to 100000 trials, and at most 100 kills")
    if arguments.keep and arguments.keep.exists():
        parser.error(f"{arguments.keep} exists already")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that its child is ended too
    started = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="redledger-chaos-") as scratch:
        folder = (arguments.keep or Path(scratch)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        ok = _report(run_experiment(folder, arguments.trials, arguments.kills, arguments.seed))
    print(f"\n{'Passed' if ok else 'FAILED'} in {time.monotonic() - started:.0f} s.")
    return 0 if ok else 1


if __name__ == "__main__":
    sys.exit(main())
