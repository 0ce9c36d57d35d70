"""One chaotic run, from its script to its published tables."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.chaos.application import TOKEN, Application, serving
from benchmarks.chaos.evaluation import write_evaluation
from benchmarks.chaos.killing import Kill, Runner
from benchmarks.chaos.script import write_script


@dataclass(frozen=True)
class Experiment:
    application: Application
    kills: list[Kill]
    store: Path
    complaints: list[str]
    """What was wrong with the last resume, with `redledger verify`, or with the log."""


def run_experiment(folder: Path, trials: int, kills: int, seed: int) -> Experiment:
    application = Application(write_script(trials, seed))
    with serving(application.respond) as url, serving(application.respond_elsewhere) as application.elsewhere:
        runner = Runner(write_evaluation(folder, url, application.script))
        done = runner.run_with_kills(application, kills, seed)
        finished = runner.finish()
    verified, log = runner.verify(), runner.log.read_text()
    complaints = {
        f"only {len(done)} of the {kills} kills found the process alive": len(done) < kills,
        f"the last resume exited with {finished}, and not 1 (blocked)": finished != 1,
        f"`redledger verify` exited with {verified}": verified != 0,
        "the log holds the token": TOKEN in log,
        "the log holds a traceback": "Traceback (most" in log or "a fault of ours" in log,
    }
    return Experiment(application, done, runner.store, [text for text, applies in complaints.items() if applies])
